package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pounet/pounet/internal/network"
	"github.com/pounet/pounet/internal/poly"
)

// The values of the settings Model, Partition and Optimizer.
const (
	POUnet = "pounet"
	MLP    = "mlp"
	ResNet = "resnet"
	RBF    = "rbf"

	LSGD     = "lsgd"
	TwoPhase = "two-phase"
	Adam     = "adam"

	auto = "auto"
)

// maxBytes limits the memory that settings may ask for.
const maxBytes = 8 << 30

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

// Validate reports why these settings cannot be used on the samples.
func (set Settings) Validate(s Samples) error {
	if err := cmp.Or(set.checkNames(), set.checkNumbers(), set.withMethod().checkRelevance()); err != nil {
		return err
	}
	if s.X.Rows == 0 || s.X.Cols == 0 || s.Y.Cols == 0 {
		return errors.New("there are no samples to fit")
	}
	if s.Slopes != nil {
		return errors.New("the paper's methods cannot use known derivatives: leave them out, or use the automatic fit")
	}
	if need := set.withDefaults(s).bytes(s); need > maxBytes {
		return fmt.Errorf("these settings need %.3g GiB of memory for %d rows, and the limit is %d GiB: lower the parts, degree, width or depth",
			need/(1<<30), s.X.Rows, maxBytes>>30)
	}
	return nil
}

func (set Settings) checkNames() error {
	oneOf := func(name, value string, choices ...string) error {
		if value == "" || slices.Contains(choices, value) {
			return nil
		}
		return fmt.Errorf("unknown %s %q: the choices are %s", name, value, strings.Join(choices, ", "))
	}
	return cmp.Or(
		oneOf("model", set.Model, POUnet, MLP, ResNet),
		oneOf("partition", set.Partition, auto, RBF, ResNet),
		oneOf("optimizer", set.Optimizer, auto, LSGD, TwoPhase, Adam),
		oneOf("activation", string(set.Activation), string(network.ReLU), string(network.Tanh), string(network.Sigmoid)),
	)
}

func (set Settings) checkNumbers() error {
	const largest = 1e9
	for _, n := range []struct {
		name        string
		value, most float64
	}{
		{"number of parts", float64(set.Parts), largest},
		{"degree", float64(*cmp.Or(set.Degree, new(0))), poly.MaxPower},
		{"width", float64(set.Width), largest},
		{"depth", float64(set.Depth), 1000},
		{"RBF width", set.RBFWidth, largest},
		{"number of epochs", float64(set.Epochs), largest},
		{"rate", set.Rate, 1000},
		{"ridge", *cmp.Or(set.Ridge, new(0.0)), largest},
		{"ridge decay", set.RidgeDecay, 1},
		{"stagnation", float64(set.Stagnation), largest},
		{"number of first epochs", float64(set.FirstEpochs), largest},
		{"first rate", set.FirstRate, 1000},
		{"tolerance", set.Tolerance, largest},
	} {
		if !(n.value >= 0 && n.value <= n.most) {
			return fmt.Errorf("the %s must be between 0 and %g, not %g", n.name, n.most, n.value)
		}
	}
	if set.RBFWidth > 0 && set.RBFWidth < 1/largest {
		return fmt.Errorf("the RBF width must be at least %g, not %g", 1/largest, set.RBFWidth)
	}
	return nil
}

// checkRelevance refuses settings that the method would ignore.
func (set Settings) checkRelevance() error {
	switch plain := set.Model != POUnet; {
	case plain && (set.Partition != "" || set.Parts != 0 || set.Degree != nil):
		return fmt.Errorf("the model %s is a plain network: it has no partition, parts or degree", set.Model)
	case plain && set.Optimizer != Adam:
		return fmt.Errorf("the model %s is a plain network: its optimizer is adam, not %s", set.Model, set.Optimizer)
	case set.Partition == RBF && set.describesNetwork():
		return errors.New("width, depth and activation describe a network, and an rbf partition has none")
	case set.Partition != RBF && set.RBFWidth != 0:
		return errors.New("an RBF width needs an rbf partition")
	case set.Optimizer == Adam && (set.Ridge != nil || set.RidgeDecay != 0 || set.Stagnation != 0):
		return errors.New("ridge, ridge decay and stagnation need the optimizer lsgd or two-phase")
	case set.Optimizer != TwoPhase && set.describesFirstPhase():
		return errors.New("first epochs and first rate need the optimizer two-phase")
	}
	return nil
}

func (set Settings) describesNetwork() bool {
	return set.Width != 0 || set.Depth != 0 || set.Activation != ""
}

func (set Settings) describesFirstPhase() bool { return set.FirstEpochs != 0 || set.FirstRate != 0 }

// bytes estimates the memory of training, for settings with their defaults.
func (set Settings) bytes(s Samples) float64 {
	rows, inputs, outputs := float64(s.X.Rows), float64(s.X.Cols), float64(s.Y.Cols)
	parts, width, depth := float64(set.Parts), float64(set.Width), float64(set.Depth)
	parameters := parts*(inputs+1) + (inputs+1+depth*(width+1)+outputs+parts)*width
	floats := rows * (2*(depth+2)*width + 2*parts + 4*(inputs+outputs))
	if set.Model == POUnet {
		terms := poly.CountTotalDegree(s.X.Cols, *set.Degree)
		unknowns := parts * math.Min(terms, rows)
		floats += terms*(3*rows+inputs) + 3*(rows+2*unknowns)*(unknowns+outputs)
	}
	return 8 * (floats + (maxLanes+5)*parameters)
}
