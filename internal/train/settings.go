package train

import "github.com/pounet/pounet/internal/network"

// Settings are the paper's choices. A zero or nil one takes its default.
type Settings struct {
	Model      string // pounet, mlp or resnet
	Partition  string // rbf or resnet
	Optimizer  string // lsgd, two-phase or adam
	Activation network.Activation

	Parts        int
	Degree       *int
	Width, Depth int
	RBFWidth     float64 // where the widths start; by default from the centres' spacing

	Epochs int
	Rate   float64
	// Ridge is λ at the start, RidgeDecay is ρ, and Stagnation is n_stag.
	Ridge      *float64
	RidgeDecay float64
	Stagnation int
	// The first of two phases has its own length and step.
	FirstEpochs int
	FirstRate   float64

	// Tolerance, if not zero, ends training once the relative error meets it.
	Tolerance float64
}
