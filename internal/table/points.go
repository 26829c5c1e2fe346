package table

import (
	"iter"
	"slices"
)

// Points are a model's inputs at rows of a table.
type Points struct {
	// Values holds the points end to end, with NaN for an empty cell.
	Values []float64
	// Incomplete is the rows with such a cell.
	Incomplete Lines
}

// Points finds a model's inputs in the table, by name if it has a header.
func (t *Table) Points(model Signature) (Points, error) {
	columns, err := t.inputs(model)
	if err != nil {
		return Points{}, err
	}
	p := Points{Values: make([]float64, 0, t.Rows()*len(columns)), Incomplete: Lines{Typed: t.typed}}
	for _, b := range t.blocks {
		p.add(b, columns)
	}
	return p, nil
}

func (t *Table) inputs(model Signature) ([]int, error) {
	columns, err := t.match(model)
	if err != nil {
		return nil, err
	}
	return columns, t.checkNumbers(columns)
}

func (p *Points) add(b *block, columns []int) {
	for _, row := range b.gaps(nil, columns) {
		p.Incomplete.add(b.lines[row])
	}
	start, size := len(p.Values), len(b.lines)*len(columns)
	p.Values = slices.Grow(p.Values, size)[:start+size]
	for k, c := range columns {
		dst := p.Values[start+k:]
		for row, value := range b.column(c) {
			dst[row*len(columns)] = value
		}
	}
}

// A PointStream is a model's inputs at the rows of a file, which is never all in memory.
type PointStream struct {
	file    *file
	columns []int
	points  Points
}

// OpenPoints reads the head of a file, and finds a model's inputs as [Table.Points] does.
func OpenPoints(path string, model Signature, options Options) (*PointStream, error) {
	f, err := openHead(path, options)
	if err != nil {
		return nil, err
	}
	columns, err := f.inputs(model)
	if err != nil {
		f.close()
		return nil, err
	}
	return &PointStream{f, columns, Points{Incomplete: Lines{Typed: f.typed}}}, nil
}

// Close frees the file.
func (s *PointStream) Close() { s.file.close() }

// Len returns the number of points, or a negative one if only reading them will tell.
func (s *PointStream) Len() int {
	if !s.file.partial {
		return s.file.Rows()
	}
	return s.file.length
}

// Pieces yields the points end to end, for one use. A piece is valid until the next is asked for.
func (s *PointStream) Pieces() iter.Seq2[[]float64, error] {
	return func(yield func([]float64, error) bool) {
		const enough = 1 << 18 // values, to be worth sharing among threads
		for b, err := range s.file.rest {
			if err == nil {
				err = s.file.checkNumbers(s.columns)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if s.points.add(b, s.columns); len(s.points.Values) >= enough {
				if !yield(s.points.Values, nil) {
					return
				}
				s.points.Values = s.points.Values[:0]
			}
		}
		yield(s.points.Values, nil)
	}
}

// Incomplete returns the rows so far that have an empty cell.
func (s *PointStream) Incomplete() Lines { return s.points.Incomplete }

// Notes tell what reading has passed over or assumed.
func (s *PointStream) Notes() []string { return withComments(s.file.Notes, s.file.comments) }
