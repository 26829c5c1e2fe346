package pounet_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/pounet/pounet"
)

// A pendulum is let go from the horizontal, and keeps its energy.
func ExampleSolve() {
	model, err := pounet.Solve(context.Background(), pounet.Problem{
		Unknowns:   []string{"angle"},
		Equations:  []string{"angle'' = -g/length*sin(angle)"},
		Conditions: []string{"angle = pi/2 at t = 0", "angle' = 0 at t = 0"},
		Domain:     []pounet.Range{{Name: "t", Low: 0, High: 2.4}},
		Define:     map[string]any{"g": 9.81, "length": 1},
	}, pounet.SolveOptions{})
	if err != nil {
		log.Fatal(err)
	}
	angle, speed, t := make([]float64, 1), make([]float64, 1), []float64{1}
	model.Eval(angle, t)
	model.Gradient(speed, t)
	fmt.Println(model.Info().Status)
	fmt.Printf("energy over its starting value: %.4f\n", speed[0]*speed[0]/(2*9.81)+1-math.Cos(angle[0]))
	// Output:
	// done
	// energy over its starting value: 1.0000
}

// The parameters of a problem are found along with its solution.
func ExampleLoadProblem() {
	problem, err := pounet.LoadProblem("examples/ring-down.toml")
	if err != nil {
		log.Fatal(err)
	}
	model, err := pounet.Solve(context.Background(), problem, pounet.SolveOptions{})
	if err != nil {
		log.Fatal(err)
	}
	found := model.Info().Parameters
	fmt.Printf("damping %.2f, stiffness %.0f\n", found["c"], found["k"])
	// Output: damping 90.00, stiffness 48000
}

func ExampleLoad() {
	model, err := pounet.Load("testdata/models/fit.pou")
	if err != nil {
		log.Fatal(err)
	}
	info := model.Info()
	fmt.Println(info.Outputs, "of", info.Inputs, "on", info.Ranges)
	// Output: [y] of [a b] on [[0 5] [0 5]]
}

// Points lie end to end, and so do the results.
func ExampleModel_Eval() {
	model, err := pounet.Load("testdata/models/fit.pou") // y = 1 + 2a + 3ab + b²
	if err != nil {
		log.Fatal(err)
	}
	points := []float64{
		0.5, 1,
		2, 3.5,
	}
	values, gradients := make([]float64, 2), make([]float64, 4)
	model.Eval(values, points)
	model.Gradient(gradients, points)
	fmt.Printf("%.6g\n%.6g\n", values, gradients)
	// Output:
	// [4.5 38.25]
	// [5 3.5 12.5 13]
}
