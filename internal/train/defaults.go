package train

import (
	"cmp"
	"fmt"

	"github.com/pounet/pounet/internal/network"
	"github.com/pounet/pounet/internal/poly"
)

// withMethod fills in the model, partition and optimizer that the other settings imply.
func (set Settings) withMethod() Settings {
	if set.Partition == auto {
		set.Partition = ""
	}
	if set.Optimizer == auto {
		set.Optimizer = ""
	}
	set.Model = cmp.Or(set.Model, POUnet)
	if set.Model != POUnet {
		set.Optimizer = cmp.Or(set.Optimizer, Adam)
		return set
	}
	if set.describesNetwork() {
		set.Partition = cmp.Or(set.Partition, ResNet)
	}
	if set.describesFirstPhase() {
		set.Optimizer = cmp.Or(set.Optimizer, TwoPhase)
	}
	set.Partition, set.Optimizer = cmp.Or(set.Partition, RBF), cmp.Or(set.Optimizer, LSGD)
	return set
}

// withDefaults fills in every setting that the method uses.
func (set Settings) withDefaults(s Samples) Settings {
	set = set.withMethod()
	epochs, rate, width, depth := 2000, 3e-3, 32, 4
	if set.Model == POUnet {
		set.sizeBlend(s)
		width, depth = min(max(4*set.Parts, 16), 128), 8
	}
	switch {
	case set.Partition == RBF && set.Optimizer != Adam:
		epochs, rate = 200, 1e-2
	case set.Partition == RBF:
		rate = 1e-2
	}
	if set.Partition != RBF {
		set.Width, set.Depth = cmp.Or(set.Width, width), cmp.Or(set.Depth, depth)
		set.Activation = cmp.Or(set.Activation, network.ReLU)
	}
	set.Epochs, set.Rate = cmp.Or(set.Epochs, epochs), cmp.Or(set.Rate, rate)
	if set.Optimizer == TwoPhase {
		set.Ridge = cmp.Or(set.Ridge, new(0.1))
		set.FirstEpochs, set.FirstRate = cmp.Or(set.FirstEpochs, set.Epochs), cmp.Or(set.FirstRate, 2*set.Rate)
	}
	set.Ridge = cmp.Or(set.Ridge, new(0.0))
	set.RidgeDecay, set.Stagnation = cmp.Or(set.RidgeDecay, 0.9), cmp.Or(set.Stagnation, max(set.Epochs/10, 1))
	return set
}

// sizeBlend chooses a degree and parts that leave a few rows for each coefficient.
func (set *Settings) sizeBlend(s Samples) {
	const mostParts, mostUnknowns, rowsPerUnknown = 16, 400, 4
	unknowns := min(float64(s.X.Rows)/rowsPerUnknown, mostUnknowns)
	if set.Degree == nil {
		set.Degree = new(2)
		if float64(cmp.Or(set.Parts, 4))*poly.CountTotalDegree(s.X.Cols, 2) > unknowns {
			set.Degree = new(1)
		}
	}
	parts := int(unknowns / poly.CountTotalDegree(s.X.Cols, *set.Degree))
	set.Parts = cmp.Or(set.Parts, min(max(parts, 1), mostParts))
}

// Method describes settings that have their defaults.
func (set Settings) Method() string {
	names := map[string]string{MLP: "MLP", ResNet: "ResNet", LSGD: "LSGD", TwoPhase: "two-phase LSGD", Adam: "Adam", "": "Adam and Gauss-Newton"}
	layers := fmt.Sprintf("%d %s layers of %d", set.Depth, set.Activation, set.Width)
	switch set.Partition {
	case RBF:
		return fmt.Sprintf("RBF partition, degree %d, by %s", *set.Degree, names[set.Optimizer])
	case ResNet:
		return fmt.Sprintf("ResNet partition with %s, degree %d, by %s", layers, *set.Degree, names[set.Optimizer])
	}
	return fmt.Sprintf("%s with %s, by %s", names[set.Model], layers, names[set.Optimizer])
}
