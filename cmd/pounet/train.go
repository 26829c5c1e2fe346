package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/pounet/pounet"
)

// A trainer is what fit and solve share, from the output flag to the exit status.
type trainer struct {
	output string
	start  time.Time
	log    *report
}

func (t *trainer) addOutputFlag(cmd *cobra.Command) {
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&t.output, "output", "o", "", "save the model to this `file`")
}

// begin checks the output against the command's input, and starts the clock.
func (t *trainer) begin(cmd *cobra.Command, input string) error {
	if t.output == "" || t.output == standardStream {
		return usageError(cmd, errors.New("name a file for the model, as in -o model.pou"))
	}
	t.start, t.log = time.Now(), newReport(cmd.ErrOrStderr())
	return checkOutput(t.output, input)
}

// train calls find, with progress shown through the options and Ctrl-C caught.
// It then ends the summary, and saves the model.
func (t *trainer) train(cmd *cobra.Command, options *pounet.Options, find func(context.Context) (*pounet.Model, error)) error {
	reading := pounet.Phase{Name: "reading", Time: time.Since(t.start)}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	progress := newProgress(cmd.ErrOrStderr())
	options.Progress = progress.update
	model, err := find(ctx)
	progress.clear()
	if err != nil {
		if errors.Is(err, pounet.ErrInput) || ctx.Err() != nil {
			return err
		}
		return statusError{err, systemFailed}
	}

	info := model.Info()
	t.log.model(info)
	t.log.times(time.Since(t.start), append([]pounet.Phase{reading}, info.Phases...))
	if err := model.Save(t.output); err != nil {
		return err
	}
	t.log.line("saved", "%s", t.output)
	return outcome(info)
}

// outcome is the error that ends a run whose model falls short of what was asked.
func outcome(info pounet.Info) error {
	switch info.Status {
	case pounet.ToleranceMissed:
		return statusError{fmt.Errorf("the model missed its tolerance: its estimated error is %.3g, and %g was asked for",
			info.EstimatedError, info.Tolerance), toleranceMissed}
	case pounet.Unfinished:
		return statusError{fmt.Errorf("the model is unfinished: training was interrupted at an estimated error of %.3g",
			info.EstimatedError), interrupted}
	}
	return nil
}
