package main

import (
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pounet/pounet"
)

func newReportCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "report MODEL -o FILE",
		Short: "Show a model, its errors and its parts in a page or a picture",
		Long: `Report writes one HTML page that works offline. For a fit it shows the function
and slices of it, predicted against observed, where the errors are, and the
parts. For a solution it shows the fields, time slices, the residual, the parts
and the history of convergence.

An output that ends in .png or .svg gets the main picture alone.`,
		Example: `  pounet report model.pou -o report.html
  pounet report model.pou -o model.png`,
		Args: wantArgs("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output == "" {
				return usageError(cmd, errors.New("-o is missing"))
			}
			options := pounet.ReportOptions{Title: filepath.Base(args[0]), Format: strings.TrimPrefix(strings.ToLower(filepath.Ext(output)), ".")}
			if options.Format == "htm" {
				options.Format = "html"
			}
			return convertModel(cmd, args[0], output, func(m *pounet.Model, w io.Writer) error { return m.Report(w, options) })
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this `file`: .html, .png or .svg, or - for a page on standard output")
	return cmd
}
