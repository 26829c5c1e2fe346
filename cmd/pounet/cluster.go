package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pounet/pounet/internal/mpi"
	"github.com/pounet/pounet/internal/team"
)

// inTeam runs work as one of the ranks that a launcher started, or else alone.
// Threads is then the rank's share of the cores. Only rank 0 prints, and all end
// with the same status.
func inTeam(cmd *cobra.Command, work func(t team.Team, threads int) error) error {
	world, err := mpi.Join()
	if err != nil {
		return statusError{err, systemFailed}
	}
	if world == nil {
		return work(team.Alone{}, 0)
	}
	defer func() {
		// The other ranks know nothing of a panic, and would wait for this one.
		if cause := recover(); cause != nil {
			printError(os.Stderr, fmt.Sprintf("rank %d: panic: %v\n\n%s", world.Rank(), cause, debug.Stack()))
			world.Abort(systemFailed)
		}
		world.Close()
	}()
	if world.Rank() > 0 {
		cmd.SetErr(io.Discard)
	}
	log := newReport(cmd.ErrOrStderr())
	log.line("ranks", "%d", world.Size())
	if advice := world.Advice(); advice != "" {
		log.line("note", "%s", advice)
	}
	if err = sameArguments(world); err == nil {
		err = work(world, world.Threads())
	}
	return conclude(world, err, cmd.ErrOrStderr())
}

// refuseOnce reports an error in the command line, which all ranks have met, from one of them.
func refuseOnce(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return inTeam(cmd, func(team.Team, int) error { return err })
}

func sameArguments(t team.Team) error {
	all := team.Share(t, os.Args[1:])
	if rank := slices.IndexFunc(all, func(args []string) bool { return !slices.Equal(args, all[0]) }); rank >= 0 {
		return fmt.Errorf("the ranks share one fit, but rank %d has other arguments than rank 0; give each all the files or, for separate fits, set POUNET_MPI=none", rank)
	}
	return nil
}

// errReported ends a command whose message has been printed.
var errReported = errors.New("")

// conclude prints the first error that any rank met. That cannot wait for main,
// as a launcher kills all the ranks once one has exited with an error.
func conclude(t team.Team, err error, w io.Writer) error {
	type ending struct {
		Message string
		Status  int
	}
	var own ending
	if err != nil && !errors.Is(err, team.ErrElsewhere) {
		own = ending{err.Error(), exitStatus(err)}
	}
	for _, e := range team.Share(t, own) {
		if e.Status != 0 {
			printError(w, e.Message)
			return statusError{errReported, e.Status}
		}
	}
	return nil
}
