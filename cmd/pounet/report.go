package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/pounet/pounet"
	"github.com/pounet/pounet/internal/table"
)

// A report prints labelled lines for people to read.
type report struct {
	w   io.Writer
	err error // the first failure to write
}

const labelWidth = 13

func newReport(w io.Writer) *report { return &report{w: w} }

func (r *report) line(label, format string, args ...any) {
	if label != "" {
		label += ":"
	}
	if _, err := fmt.Fprintf(r.w, "%-*s%s\n", labelWidth, label, fmt.Sprintf(format, args...)); r.err == nil {
		r.err = err
	}
}

// grid prints rows of tab-separated cells in aligned columns, under one label.
func (r *report) grid(label string, rows []string) {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(aligned, strings.Join(rows, "\n"))
	aligned.Flush()
	for row := range strings.Lines(text.String()) {
		r.line(label, "%s", strings.TrimRight(row, " \n"))
		label = ""
	}
}

// table says which columns and rows a fit uses.
func (r *report) table(t *table.Table, roles table.Roles, leftOut table.Lines) {
	name := func(c int) string { return fmt.Sprintf("[%d] %s", c+1, t.Columns[c].Name) }
	list := func(label string, columns []int) {
		var names []string
		for _, c := range columns {
			if c >= 0 {
				names = append(names, name(c))
			}
		}
		if names != nil {
			r.line(label, "%s", strings.Join(names, ", "))
		}
	}
	list("inputs", roles.Inputs)
	list("targets", roles.Targets)
	list("weights", roles.Weights)
	list("derivatives", roles.Derivatives)
	var ignored []string
	for _, column := range roles.Ignored {
		text := name(column.Column)
		if column.Reason != "" {
			text += " (" + column.Reason + ")"
		}
		ignored = append(ignored, text)
	}
	if ignored == nil {
		ignored = []string{"none"}
	}
	r.line("ignored", "%s", strings.Join(ignored, ", "))
	if leftOut.Count > 0 {
		r.line("left out", "%s with an empty, NaN or infinite cell: %v", table.Count(leftOut.Count, "row"), leftOut)
	}
	r.notes(t)
}

func (r *report) notes(t *table.Table) {
	for _, note := range t.Notes {
		r.line("note", "%s", note)
	}
}

// model gives a model's accuracy and size.
func (r *report) model(info pounet.Info) {
	rows := []string{"output\testimated error\tRMS, unseen\tRMS, fitted\tnoise\tmethod"}
	for i, a := range info.Accuracy {
		noise := "none found"
		if a.Noise > 0 {
			noise = fmt.Sprintf("%.3g", a.Noise)
		}
		rows = append(rows, fmt.Sprintf("%s\t%.2e\t%.3g\t%.3g\t%s\t%s",
			info.Outputs[i], a.EstimatedError, a.RMSError, a.TrainingError, noise, a.Method))
	}
	r.grid("accuracy", rows)
	measure := "over the output's standard deviation"
	if info.Relative {
		measure = "in proportion to the output"
	}
	r.line("", "(estimated error is RMS %s; the rest are in its units)", measure)
	r.line("size", "%s and %s, from %s",
		table.Count(info.Parts, "part"), table.Count(info.Coefficients, "coefficient"), table.Count(info.Rows, "row"))
	if info.Tolerance > 0 {
		r.line("status", "%s (--tol %g)", info.Status, info.Tolerance)
	} else {
		r.line("status", "%s", info.Status)
	}
}

func (r *report) times(total time.Duration, phases []pounet.Phase) {
	var parts []string
	for _, phase := range phases {
		parts = append(parts, fmt.Sprintf("%s %.2f s", phase.Name, phase.Time.Seconds()))
	}
	r.line("time", "%.2f s: %s", total.Seconds(), strings.Join(parts, ", "))
}
