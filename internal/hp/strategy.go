package hp

import "math"

// A Strategy is the settings of refinement that depend on the number of axes.
type Strategy struct {
	// First, Least and Most are degrees of an element.
	First, Least, Most int
	// Step is the most degrees that a round adds, and SplitStep the most that it adds to an element that it halves.
	Step, SplitStep float64
	// A round aims at Spare times the goal, but at no less than Leap times the error that it has.
	Spare, Leap float64
	// An axis is worth splitting if the highest modes vary along it by Active of what they do along any.
	Active float64
	// An element's cost grows as this power of its size, or as CutGrowth if it is cut. Its neighbours pay too, so that is larger with more axes.
	Growth, CutGrowth float64
	// KeepMesh allows only changes of degree.
	KeepMesh bool
}

// StrategyFor returns that of a steady problem with one to three axes. In three, a guess that overshoots costs far more than another round.
func StrategyFor(axes int) Strategy {
	return []Strategy{
		{First: 10, Least: 3, Most: 32, Step: 8, SplitStep: 4, Spare: 0.3, Leap: 1e-5, Active: 0.2, Growth: 1, CutGrowth: 1},
		{First: 7, Least: 3, Most: 16, Step: 8, SplitStep: 4, Spare: 0.15, Leap: 1e-5, Active: 0.2, Growth: 2, CutGrowth: 2},
		{First: 6, Least: 3, Most: 14, Step: 2, SplitStep: 2, Spare: 0.7, Leap: 0.1, Active: 0.5, Growth: 2, CutGrowth: 2.5},
	}[axes-1]
}

// Bolder returns the strategy for a first mesh that is fitted to what limits the solution's smoothness. The first round's
// predictions then hold far enough that a second can be the last.
func (s Strategy) Bolder() Strategy {
	s.First, s.SplitStep = s.First+1, s.SplitStep+2
	return s
}

// StrategyInTime returns that of an initial-value problem. Its factors serve many solves, so a high degree in the plane costs it less.
func StrategyInTime(axes int) Strategy {
	return []Strategy{
		StrategyFor(1),
		{First: 7, Least: 3, Most: 20, Step: 8, SplitStep: 4, Spare: 0.3, Leap: 1e-5, Active: 0.2, Growth: 1.5, CutGrowth: 1.5},
		{First: 5, Least: 3, Most: 14, Step: 2, SplitStep: 2, Spare: 0.7, Leap: 0.1, Active: 0.5, Growth: 2.5, CutGrowth: 2.5},
	}[axes-1]
}

// Aim returns the error that the next round should have.
func (s Strategy) Aim(goal, reached float64) float64 {
	// An estimate of 1 or more knows nothing of the rates, and the worst elements are enough to go on with.
	const blind = 0.01
	if reached >= 1 {
		return reached * max(s.Leap, blind)
	}
	return max(s.Spare*goal, s.Leap*reached)
}

// degree returns the next whole degree within the limits.
func (s Strategy) degree(degree float64) int {
	return min(s.Most, max(s.Least, int(math.Ceil(degree))))
}
