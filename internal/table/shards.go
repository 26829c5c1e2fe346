package table

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
)

// Shards are the files of one fit, read as a stream. The head of the first that
// has rows settles the columns and their roles.
type Shards struct {
	// Table has the columns, and none of the rows. Finish adds the notes.
	Table *Table
	// Roles are final, but for the reasons to ignore a column, which Finish updates.
	Roles Roles

	paths   []string
	spans   []span
	request Request
	options Options
	head    *file // still open, if it is all in the share
	headAt  int   // its index in paths
	tally   Tally
}

// OpenShards opens a share of the rows of one or more files. Whatever the share,
// it gives the same Table and Roles, or the same error.
func OpenShards(paths []string, request Request, options Options, share Share) (*Shards, error) {
	if len(paths) == 0 {
		return nil, errors.New("there is no file to read")
	}
	sizes, err := sizesOf(paths, share)
	if err != nil {
		return nil, err
	}
	s := &Shards{paths: paths, spans: share.spans(sizes), request: request, options: options}
	if err := s.readHead(); err != nil {
		s.Close()
		return nil, err
	}
	if s.spans[s.headAt] != whole {
		s.Close()
	}
	for i, span := range s.spans {
		// Only one who reads a whole file can tell that a column counts its rows.
		if s.Roles.hasCounter() && s.Table.headerLine == 0 && span != whole {
			if s.spans[i].to = span.from; span.holds(0, 1, 1) {
				s.spans[i] = whole
			}
		}
	}
	s.tally.Contents = make([]Content, len(s.Table.Columns))
	return s, nil
}

func (s *Shards) readHead() (err error) {
	for i, path := range s.paths {
		s.Close()
		if s.head, err = openHead(path, s.options); err != nil {
			return err
		}
		if s.headAt = i; s.head.Rows() > 0 {
			break
		}
	}
	if s.head.text != nil && s.head.text.shown {
		s.options.usual = s.head.text.notation
	}
	t := s.head.Table
	t.Columns, t.Notes, t.blocks = slices.Clone(t.Columns), nil, nil
	t.partial = t.partial || len(s.paths) > 1
	if t.Rows() == 0 && len(s.paths) > 1 {
		t.Name = s.name()
	}
	s.Table = &t
	s.Roles, err = t.Assign(s.request)
	return err
}

// name is what messages call all the files.
func (s *Shards) name() string {
	if len(s.paths) == 1 {
		return s.Table.Name
	}
	return fmt.Sprintf("%s and %s", nameOf(s.paths[0]), Count(len(s.paths)-1, "other file"))
}

// Close frees the files. Ranging over Samples does so too.
func (s *Shards) Close() {
	if s.head != nil {
		s.head.close()
		s.head = nil
	}
}

// Samples yields the share's rows that a fit can use, in order, for one use.
// A piece has at least one row, and is valid until the next is asked for. The
// shares, in order, have the rows of all the files in order.
func (s *Shards) Samples() iter.Seq2[Samples, error] {
	return func(yield func(Samples, error) bool) {
		defer s.Close()
		for i, span := range s.spans {
			if span.from == span.to {
				continue
			}
			if err := s.read(i, func(piece Samples) bool { return yield(piece, nil) }); err != nil {
				if !errors.Is(err, errUnwanted) {
					yield(Samples{}, err)
				}
				return
			}
		}
	}
}

var errUnwanted = errors.New("no more rows are wanted")

// read yields the share's samples in one file.
func (s *Shards) read(i int, yield func(Samples) bool) (err error) {
	f := s.head
	if f == nil || i != s.headAt {
		if f, err = open(s.paths[i], s.options); err != nil {
			return err
		}
		f.start(s.spans[i])
	}
	defer f.close()
	err = s.scan(i, f, yield)
	if err == nil || errors.Is(err, errUnwanted) || f.text == nil || f.text.from == 0 {
		return err
	}
	// The error's line counts from the cut. Only now are the lines above worth reading.
	again, failure := open(s.paths[i], s.options)
	if failure != nil || again.text == nil {
		return cmp.Or(failure, err)
	}
	defer again.close()
	again.text.countFromStart = true
	again.start(s.spans[i])
	return cmp.Or(s.scan(i, again, func(Samples) bool { return true }), err)
}

func (s *Shards) scan(i int, f *file, yield func(Samples) bool) error {
	order, err := s.align(&f.Table)
	if err != nil {
		return err
	}
	p := newPicker(&f.Table, s.Roles.in(order))
	used := p.roles.used()
	for b, err := range f.rest {
		if err != nil {
			return err
		}
		if err := cmp.Or(f.checkNumbers(used), s.checkRoles(&f.Table, order)); err != nil {
			return err
		}
		piece, err := p.pick(b)
		if err != nil {
			return err
		}
		if len(piece.Targets[0]) > 0 && !yield(piece) {
			return errUnwanted
		}
	}
	part := Part{File: i, From: s.spans[i].from, Name: f.Name, Rows: f.Rows(), LeftOut: p.leftOut, Comments: f.comments, Notes: f.Notes}
	if f.text != nil {
		part.Lines = f.text.chunks.line - 1
	}
	s.tally.Merge(Tally{Rows: f.Rows() - p.leftOut.Count, Parts: []Part{part}})
	return nil
}

// align returns the column of a shard that stands for each of the head's, or unknown.
func (s *Shards) align(t *Table) ([]int, error) {
	head := s.Table
	order := make([]int, len(head.Columns))
	if t.headerLine == 0 {
		if len(t.Columns) != len(order) {
			return nil, t.errorf("there is no header and %s, but %s has %d", Count(len(t.Columns), "column"), head.Name, len(order))
		}
		if head.headerLine > 0 {
			t.notef("there is no header, so the columns are taken to be those of %s, in order", head.Name)
		}
		for c := range order {
			order[c] = c
		}
		return order, nil
	}
	places := map[string]int{}
	for c, col := range t.Columns {
		places[col.Name] = c
	}
	advice := "; if the fit needs no such column, name those that it does with --inputs and --target"
	if head.headerLine == 0 {
		advice = "; put a file with a header first"
	}
	chosen, used := s.request.Inputs != "" && s.request.Targets != "", s.Roles.used()
	for c, col := range head.Columns {
		place, found := places[col.Name]
		if delete(places, col.Name); !found {
			if place = unknown; !chosen || slices.Contains(used, c) {
				return nil, t.errorf("there is no column %s, which %s has; %s%s", excerpt(col.Name), head.Name, t.list(), advice)
			}
		}
		order[c] = place
	}
	for c, col := range t.Columns {
		if _, extra := places[col.Name]; extra && !chosen {
			return nil, t.errorf("%s is not in %s%s", t.describe(c), head.Name, advice)
		}
	}
	return order, nil
}

const settleRoles = "name the columns with --inputs and --target"

// checkRoles refuses a shard whose rows so far would give the columns other roles than the head's did.
func (s *Shards) checkRoles(t *Table, order []int) error {
	if s.Roles.hasCounter() && order[0] != unknown && !s.tally.Uncounted {
		if line := t.counterEnd(s.Table.headerLine == 0); line > 0 || order[0] != 0 {
			if !s.keepsRoles(Tally{Contents: s.tally.Contents, Uncounted: true}) {
				return t.errorf("%s, %s: this is no row counter, as it is in the first rows of %s; %s",
					t.place(cmp.Or(line, t.firstLine)), t.describe(order[0]), s.Table.Name, settleRoles)
			}
			s.tally.Uncounted = true
		}
	}
	for c, place := range order {
		if place == unknown || t.Columns[place].content() <= max(s.tally.Contents[c], s.Table.Columns[c].content()) {
			continue
		}
		tally := Tally{Contents: slices.Clone(s.tally.Contents), Uncounted: s.tally.Uncounted}
		if tally.Contents[c] = t.Columns[place].content(); !s.keepsRoles(tally) {
			col := t.Columns[place]
			return t.errorf("%s, %s: the column holds numbers from here, and none in the first %s of %s; %s",
				t.place(cmp.Or(col.firstNumber, col.firstText.line)), t.describe(place), Count(s.Table.Rows(), "row"), s.Table.Name, settleRoles)
		}
		s.tally.Contents = tally.Contents
	}
	return nil
}
