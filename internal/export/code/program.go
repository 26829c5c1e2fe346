package code

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/pounet/pounet/internal/cloud"
)

// A Program is a function of a point, ready to print in any language.
type Program struct {
	// Name starts the public names. It is an identifier in every language.
	Name string
	// About is a few lines for the top of the file.
	About []string
	// Inputs and Outputs are names, which may be any text.
	Inputs, Outputs []string

	Ints  []int
	Reals []float64
	// Sizes are whole numbers that sources may use by name.
	Sizes map[string]int
	// Source returns the text of a routine, from which its tangent of this order
	// is made. There must be at least
	//
	//	func values(x in, y out)
	//	func gradients(x in, y, gradient out)
	//
	// and the second gives each output's derivatives in turn.
	Source func(name string, order int) string
	// Others are routines that are printed too, for text that follows the program to call.
	Others []string
}

// link returns the routines that the program needs, each before its tangents.
func (p *Program) link() (routines []*routine) {
	var names []string
	orders := map[string]map[int]*routine{}
	var need func(string)
	need = func(tangent string) {
		name, order := origin(tangent)
		if orders[name] == nil {
			names, orders[name] = append(names, name), map[int]*routine{}
		}
		if orders[name][order] != nil {
			return
		}
		r := parse(p.Source(name, order), p.Sizes)
		for k := range order {
			r = r.tangent(k + 1)
		}
		r.prune()
		orders[name][order] = r
		walk(r.body, func(s statement) {
			if s.action == call {
				need(s.name)
			}
		})
	}
	for _, name := range append([]string{"values", "gradients"}, p.Others...) {
		need(name)
	}
	for _, name := range names {
		for _, order := range slices.Sorted(maps.Keys(orders[name])) {
			routines = append(routines, orders[name][order])
		}
	}
	return routines
}

// A page is what a language's template is given.
type page struct {
	*Program
	// Prefix starts the names of the routines and tables.
	Prefix string
	// Header, Declarations and Routines are printed code.
	Header, Declarations, Routines string
	IntTexts, RealTexts            []string
}

var templateFunctions = template.FuncMap{
	"upper": strings.ToUpper,
	"quote": Quote,
	"rows":  rows,
}

// Write prints the program in a language.
func (p *Program) Write(w io.Writer, language Language) error {
	routines, out := p.link(), &printer{Language: language, routines: map[string]*routine{}}
	for _, r := range routines {
		out.routines[r.name] = r
	}
	if language.prefixes {
		out.prefix = p.Name + "_own_"
	}
	view := page{Program: p, Prefix: out.prefix}
	out.comment(p.header())
	view.Header = out.take()
	for _, r := range routines {
		if language.declare != nil {
			out.line(language.declare(out, r))
		}
	}
	view.Declarations = out.take()
	for _, r := range routines {
		out.routine(r)
	}
	view.Routines = out.take()
	view.IntTexts = cloud.Map(p.Ints, strconv.Itoa)
	view.RealTexts = cloud.Map(p.Reals, func(v float64) string { return digits(v) + language.suffix })

	var file bytes.Buffer
	err := template.Must(template.New("").Funcs(templateFunctions).Funcs(language.helpers).Parse(language.file)).Execute(&file, view)
	text := file.Bytes()
	if err == nil && language.tidy != nil {
		text, err = language.tidy(text)
	}
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

func (p *Program) header() string {
	lines := slices.Clone(p.About)
	list := func(title string, names []string) {
		lines = append(lines, "", title)
		for _, name := range names {
			lines = append(lines, "  - "+Quote(name))
		}
	}
	list("Inputs, in order:", p.Inputs)
	list("Outputs, in order:", p.Outputs)
	return strings.Join(lines, "\n")
}

// Quote returns a string literal of Go or Python, which is safe in any comment
// too: one printable line that opens no comment for a C preprocessor.
func Quote(text string) string { return strings.ReplaceAll(strconv.Quote(text), "/*", `/\x2a`) }

// rows sets out a list in lines of moderate width, with a comma after each item.
func rows(indent string, items []string) string {
	const width = 110
	var text strings.Builder
	start := -width
	for _, item := range items {
		if text.Len()-start+len(item) > width {
			start = text.Len()
			text.WriteString("\n" + indent)
		} else {
			text.WriteByte(' ')
		}
		text.WriteString(item + ",")
	}
	return text.String()
}
