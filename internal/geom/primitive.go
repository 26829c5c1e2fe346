package geom

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Ball returns the points within r of a centre, on one to three axes.
func Ball(axes []int, centre []float64, r float64) (*Shape, error) {
	if err := errors.Join(checkPoints("ball", axes, centre), checkRadius("ball", r)); err != nil {
		return nil, err
	}
	if len(axes) == 1 {
		return Rect(axes, []float64{centre[0] - r}, []float64{centre[0] + r})
	}
	return below(&round{axes: slices.Clone(axes), centre: toVec(centre), radius: r}), nil
}

// Rect returns the points between two corners, on one to three axes.
func Rect(axes []int, low, high []float64) (*Shape, error) {
	if err := checkPoints("rect", axes, low, high); err != nil {
		return nil, err
	}
	rect := &Shape{op: opAnd, convex: true}
	for j, axis := range axes {
		if low[j] >= high[j] {
			return nil, fmt.Errorf("the rect is empty: its low corner %v must be below its high corner %v in every coordinate", low, high)
		}
		rect.parts = append(rect.parts, Complement(below(flatPlane(axis, low[j]))), below(flatPlane(axis, high[j])))
	}
	return rect, nil
}

// Cylinder returns the points between two ends and within r of the line through them, on one to three axes.
func Cylinder(axes []int, from, to []float64, r float64) (*Shape, error) {
	if err := errors.Join(checkPoints("cylinder", axes, from, to), checkRadius("cylinder", r)); err != nil {
		return nil, err
	}
	if slices.Equal(from, to) {
		return nil, fmt.Errorf("the cylinder has zero length: both its ends are %v", from)
	}
	along := toVec(to).minus(toVec(from)).unit()
	back := along.times(-1)
	faces := []face{newPlane(axes, back[:], from), newPlane(axes, along[:], to)}
	switch len(axes) {
	case 2:
		for _, side := range []vec{{-along[1], along[0]}, {along[1], -along[0]}} {
			anchor := toVec(from).plus(r, side)
			faces = append(faces, newPlane(axes, side[:], anchor[:]))
		}
	case 3:
		faces = append(faces, newTube(axes, toVec(from), toVec(to), r))
	}
	cylinder := &Shape{op: opAnd, convex: true}
	for _, f := range faces {
		cylinder.parts = append(cylinder.parts, below(f))
	}
	return cylinder, nil
}

// HalfSpace returns the points x with normal·x < offset. The normal has an element for every axis.
func HalfSpace(normal []float64, offset float64) *Shape {
	axes, anchor, steepest := make([]int, len(normal)), make([]float64, len(normal)), 0
	for axis, n := range normal {
		axes[axis] = axis
		if math.Abs(n) > math.Abs(normal[steepest]) {
			steepest = axis
		}
	}
	if floats.Norm(normal, 1) == 0 || math.IsInf(offset, 0) {
		if offset > 0 {
			return nil
		}
		return Complement(nil)
	}
	anchor[steepest] = offset / normal[steepest]
	return below(newPlane(axes, normal, anchor))
}

func checkPoints(kind string, axes []int, points ...[]float64) error {
	if len(axes) < 1 || len(axes) > maxSlots {
		return fmt.Errorf("a %s needs 1 to %d coordinates, not %d", kind, maxSlots, len(axes))
	}
	for _, p := range points {
		if len(p) != len(axes) {
			return fmt.Errorf("the %s's point %v has %d coordinates, and needs %d", kind, p, len(p), len(axes))
		}
		if size := floats.Norm(p, 1); math.IsNaN(size) || math.IsInf(size, 0) {
			return fmt.Errorf("the %s's point %v is not finite", kind, p)
		}
	}
	return nil
}

func checkRadius(kind string, r float64) error {
	if r > 0 && !math.IsInf(r, 0) {
		return nil
	}
	return fmt.Errorf("the %s's radius is %v, and must be positive and finite", kind, r)
}
