package model

import "slices"

// Named is a model with what it takes to show it to a user.
type Named struct {
	*Model
	InputNames, OutputNames []string
	// Ranges holds the least and greatest value of each input.
	Ranges [][2]float64
	// Labels has, by an input's name, the texts that its values 0, 1, 2... stand for.
	Labels map[string][]string
}

// Clock returns which input of a solution is time, or -1.
func (m Named) Clock() int {
	if m.Domain == nil {
		return -1
	}
	return slices.Index(m.InputNames, "t")
}

// Space returns which inputs of a solution are coordinates of space.
func (m Named) Space() (inputs []int) {
	for j := 0; m.Domain != nil && j < m.Inputs; j++ {
		if j != m.Clock() && (m.Record == nil || !slices.Contains(m.Record.Sweeps, j)) {
			inputs = append(inputs, j)
		}
	}
	return inputs
}

// Vectors returns the record's vectors that have a component for each coordinate of space.
func (m Named) Vectors() []Vector {
	if m.Record == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.Record.Vectors), func(v Vector) bool { return len(v.Outputs) != len(m.Space()) })
}

// IsLabel says whether an input is a label, so that the model has no values between its own.
func (m Named) IsLabel(input int) bool {
	cases := m.Cases()
	return cases != nil && slices.Contains(cases.Inputs, input)
}

// Along returns the value at a share of the way along an input's range.
func (m Named) Along(input int, share float64) float64 {
	return (1-share)*m.Ranges[input][0] + share*m.Ranges[input][1]
}
