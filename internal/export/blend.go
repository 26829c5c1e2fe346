package export

import (
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/partition"
	"github.com/pounet/pounet/internal/poly"
)

func (l *lowering) blend(n *model.Blend, inputs, outputs int) int {
	l.room("mostParts", len(n.Parts))
	return l.record(blendRoutine, outputs, len(n.Parts), l.nodes(n.Parts, inputs, outputs), l.partition(n.Partition, inputs, len(n.Parts)))
}

const blendRoutine = `
// blend sums its parts, weighted by a partition of unity.
func blend(at int, x in, y out) {
	outputs, count, parts, partition := ints[at+1:]
	var weights [mostParts]float64
	var part [mostOutputs]float64
	node(partition, x, weights)
	for k := range outputs {
		y[k] = 0
	}
	for i := range count {
		if !(abs(weights[i]) <= 0) {
			node(ints[parts+i], x, part)
			for k := range outputs {
				y[k] += weights[i] * part[k]
			}
		}
	}
}`

// partition lowers a partition as a node whose outputs are the weights.
func (l *lowering) partition(p partition.Partition, inputs, parts int) int {
	switch {
	case p.Shares != nil:
		return l.polynomial(poly.Constant(inputs, p.Shares...))
	case p.Ramp != nil:
		l.define(fadeRoutine)
		return l.record(rampRoutine, inputs, l.numbers([]float64{p.Ramp.Offset}, p.Ramp.Normal))
	case p.RBF != nil:
		numbers := l.numbers()
		for i, width := range p.RBF.Widths {
			l.numbers(p.RBF.Centres[i], []float64{-1 / (width * width)})
		}
		return l.record(softmaxRoutine, parts, l.record(radialRoutine, inputs, parts, numbers))
	case p.ResNet != nil:
		return l.record(softmaxRoutine, parts, l.network(&p.ResNet.Network, inputs))
	case p.Softmax != nil:
		logits := make([]model.Field, parts)
		for i, logit := range p.Softmax.Logits {
			logits[i] = model.Field{Outputs: 1, Node: model.Node{Polynomial: logit}}
		}
		if p.Softmax.Sharp {
			return l.record(winnerRoutine, parts, l.fields(logits, inputs))
		}
		return l.record(softmaxRoutine, parts, l.fields(logits, inputs))
	}
	return l.fail("the model has a kind of partition with no source form")
}

const fadeRoutine = `
// fade replaces t by a weight that falls smoothly from 1 at t <= 0 to 0 at t >= 1.
func fade(t out) {
	s := 1 - t[0]
	if s >= 1 {
		s = 1
	}
	if s <= 0 {
		s = 0
	}
	weight := 70 - 20*s
	weight = weight*s - 84
	weight = weight*s + 35
	square := s * s
	t[0] = weight * (square * square)
}`

const rampRoutine = `
// ramp moves the weight from one part to another, across a slab.
func ramp(at int, x in, y out) {
	inputs, numbers := ints[at+1:]
	y[0] = reals[numbers]
	for j := range inputs {
		y[0] += reals[numbers+j+1] * x[j]
	}
	fade(y)
	y[1] = 1 - y[0]
}`

const radialRoutine = `
// radial gives a multiple of the squared distance from each centre.
func radial(at int, x in, y out) {
	inputs, centres, numbers := ints[at+1:]
	for i := range centres {
		squares := 0.0
		for j := range inputs {
			offset := x[j] - reals[numbers+j]
			squares += offset * offset
		}
		y[i] = squares * reals[numbers+inputs]
		numbers += inputs + 1
	}
}`

const largestLogit = `
	count, logits := ints[at+1:]
	node(logits, x, y)
	largest := y[0]
	for i := range count {
		if y[i] > largest {
			largest = y[i]
		}
	}
`

const softmaxRoutine = `
// softmax turns logits into weights.
func softmax(at int, x in, y out) {` + largestLogit + `
	total := 0.0
	for i := range count {
		weight := exp(y[i] - largest)
		y[i] = weight
		total += weight
	}
	share := 1 / total
	for i := range count {
		y[i] *= share
	}
}`

const winnerRoutine = `
// winner gives all the weight to the first of the largest logits.
func winner(at int, x in, y out) {` + largestLogit + `
	unclaimed := 1.0
	for i := range count {
		logit := y[i]
		y[i] = 0
		if logit >= largest {
			y[i] = unclaimed
			unclaimed = 0
		}
	}
}`
