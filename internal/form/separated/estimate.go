package separated

import (
	"math"
	"math/rand/v2"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/hp"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/scatter"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// A solution's error is taken as margin times its difference from the next round. That holds if the next round has at most half its error.
const margin = 2

// A judge compares the rounds' models, at the same random points.
type judge struct {
	run       train.Run
	tolerance float64
	points    scatter.Sampler
	// rules holds two sets of points: one crowds to the edges, and the other to the centre and to any narrow features.
	rules []geom.Rule
	// best is the sum with the least error so far, and finer the one after it.
	best, finer *sum
	least       float64
	history     []model.Step
}

// An observation is what a judge has seen of a sum.
type observation struct {
	model *model.Model
	// values has the outputs at each rule's points.
	values []linalg.Matrix
	// Until isComplete, integrals lacks the ones that do not separate, as they cost far more than a round.
	integrals  []scatter.Integral
	isComplete bool
}

func (f *Form) newJudge(run train.Run, tolerance float64) *judge {
	const points = 3000
	j := &judge{run: run, tolerance: tolerance, points: scatter.New(f.Problem, rand.New(rand.NewPCG(run.Seed, 0)))}
	j.points.Anchors = append(j.points.Narrows(f.Problem), j.points.Box.Centre())
	j.rules = []geom.Rule{crowded(j.points.Box, points, j.points.Random), j.points.At(nil, points)}
	return j
}

// crowded returns random points of a box, with weights that keep means unbiased. About two coordinates
// of each lie at a distance from an end whose logarithm is even, so that layers of every width are met.
func crowded(box geom.Box, count int, random *rand.Rand) geom.Rule {
	const nearest = 1e-8
	rule := geom.Rule{Points: linalg.New(count, len(box.Low)), Weights: make([]float64, count)}
	chance, decades := 2/float64(len(box.Low)), -math.Log(nearest)
	for i := range count {
		rule.Weights[i] = 1
		for axis, low := range box.Low {
			distance := random.Float64() // from the nearer end, over half the width
			if random.Float64() < chance {
				distance = math.Pow(nearest, distance)
			}
			density := 1 - chance
			if distance >= nearest {
				density += chance / (decades * distance)
			}
			rule.Weights[i] /= density
			rule.Points.Set(i, axis, low+box.Width(axis)*math.Abs(float64(random.IntN(2))-distance/2))
		}
	}
	kernel.Affine(rule.Weights, rule.Weights, 1/kernel.Sum(rule.Weights), 0)
	return rule
}

func (j *judge) observe(s *sum) {
	s.model = s.Model(func(_ int, slots []problem.Slot) model.Node { return s.node(slots) }, nil)
	for _, rule := range j.rules {
		s.values = append(s.values, s.model.Fields[0].Node.Values(j.run.Pool, rule.Points, len(s.Outputs)))
	}
	s.integrals, s.isComplete = s.integrate()
}

// consider keeps a sum if a finer one shows it to be the best so far.
func (j *judge) consider(s, finer *sum) {
	own := j.compare(s, finer).Error
	if j.best == nil || own < j.least {
		j.best, j.finer, j.least = s, finer, own
	}
	j.history = append(j.history, model.Step{Coefficients: s.model.Fields[0].Node.Size(), Error: solution.Recorded(own)})
	j.run.Report(train.Progress{Phase: "summing products", Done: len(j.history), Error: j.least})
}

func (j *judge) isDone() bool {
	return j.best != nil && (j.least <= j.tolerance || j.run.Context.Err() != nil)
}

// conclude returns the best sum, with all its integrals.
func (j *judge) conclude() solution.Result {
	for k, in := range j.best.Integrals {
		if _, separates := j.best.piecesOf(in); !separates {
			j.best.integrals[k], j.finer.integrals[k] = j.integrateAtPoints(j.best, in), j.integrateAtPoints(j.finer, in)
		}
	}
	j.best.isComplete = true
	return j.compare(j.best, j.finer)
}

// compare returns a sum as a result, with the errors that a finer one shows.
func (j *judge) compare(s, finer *sum) solution.Result {
	const roundOff = 1e-15
	r := solution.Result{Model: s.model, RMS: make([]float64, len(s.Outputs)), Relative: make([]float64, len(s.Outputs))}
	for k, rule := range j.rules {
		for output := range s.Outputs {
			values, change := finer.values[k].Col(output), make([]float64, len(rule.Weights))
			kernel.Sub(change, s.values[k].Col(output), values)
			moments := solution.MomentsOf(values, rule.Weights)
			rms := margin*scatter.UpperRMS(change, rule.Weights) + roundOff*moments.RMS()
			relative := rms / moments.FieldYardstick(rms, 0)
			if !(relative < solution.LargestError) {
				rms, relative = solution.LargestError, solution.LargestError
			}
			r.RMS[output], r.Relative[output], r.Error = max(r.RMS[output], rms), max(r.Relative[output], relative), max(r.Error, relative)
		}
	}
	if !s.isComplete {
		return r
	}
	var scalars []float64
	var doubts []hp.Doubt
	for k, in := range s.integrals {
		// A single number can change little by chance, so its error is taken to be at least the finer round's slack.
		bound := finer.integrals[k].Error + finer.slack*math.Abs(in.Value) + margin*math.Abs(in.Value-finer.integrals[k].Value)
		scalars, doubts = append(scalars, finer.integrals[k].Value), append(doubts, hp.Doubt{Bound: bound, Magnitude: in.Size})
	}
	hp.SetNumbers(&r, s.Numbers, scalars, doubts)
	return r
}
