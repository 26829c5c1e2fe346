package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/pounet/pounet/internal/poly"
)

// Nearly all of a large solution is its polynomials' terms and coefficients, and to pass those through
// the JSON decoder takes about as long as the solve did. So they are lifted out of the outline first,
// and put back into the decoded model. In between, the kth polynomial has the impossible term [-1, k].
type lifted struct {
	polynomials []liftedPolynomial
	// terms holds each distinct list once, by its text. Most parts have the terms of some other.
	terms map[string][]poly.Term
}

type liftedPolynomial struct {
	terms        []poly.Term
	coefficients [][]float64
}

const liftedMark = -1

func newLifted() *lifted { return &lifted{terms: map[string][]poly.Term{}} }

// lift takes the terms and coefficients that start text, if they are as [Write] packs them.
// It returns what stands in for them and their length, or else 0.
func (l *lifted) lift(text []byte, from *doubles) (standIn []byte, length int) {
	list, found := bytes.CutPrefix(text, []byte(`"terms":`))
	if !found {
		return nil, 0
	}
	list, rest, found := bytes.Cut(list, []byte(`,"`))
	rest, follow := bytes.CutPrefix(rest, []byte(`coefficients":[`))
	if !found || !follow {
		return nil, 0
	}
	p, remaining := liftedPolynomial{terms: l.terms[string(list)]}, *from
	if p.terms == nil {
		if json.Unmarshal(list, &p.terms) != nil {
			return nil, 0
		}
		l.terms[string(list)] = p.terms
	}
	for more := true; more; rest, more = bytes.CutPrefix(rest, []byte(",")) {
		row, size := remaining.take(rest)
		if size == 0 {
			return nil, 0
		}
		p.coefficients, rest = append(p.coefficients, row), rest[size:]
	}
	if rest, found = bytes.CutPrefix(rest, []byte("]")); !found {
		return nil, 0
	}
	*from, l.polynomials = remaining, append(l.polynomials, p)
	return fmt.Appendf(nil, `"terms":[[%d,%d]]`, liftedMark, len(l.polynomials)-1), len(text) - len(rest)
}

// putBack completes the polynomials under v. One with a false mark is left for [Model.Check] to refuse.
func (l *lifted) putBack(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if p, ok := reflect.TypeAssert[*poly.Polynomial](v); ok && p != nil {
			l.complete(p)
		} else if !v.IsNil() {
			l.putBack(v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				l.putBack(field)
			}
		}
	case reflect.Slice:
		for i := 0; v.Type().Elem().Kind() != reflect.Float64 && i < v.Len(); i++ {
			l.putBack(v.Index(i))
		}
	}
}

func (l *lifted) complete(p *poly.Polynomial) {
	if len(p.Terms) != 1 || len(p.Terms[0]) != 2 || p.Terms[0][0] != liftedMark {
		return
	}
	if k := p.Terms[0][1]; 0 <= k && k < len(l.polynomials) {
		p.Terms, p.Coefficients = l.polynomials[k].terms, l.polynomials[k].coefficients
	}
}
