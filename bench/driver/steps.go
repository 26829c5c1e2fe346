//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/pounet/pounet"
	"github.com/pounet/pounet/internal/mpi"
	"github.com/pounet/pounet/internal/team"
)

// A meter counts a team's calls, and the bytes of one rank's part in them.
type meter struct {
	pounet.Team
	found reply
}

func (m meter) count(kind string, bytes int) {
	m.found["calls"]++
	m.found[kind] += float64(bytes)
}

func (m meter) Sum(values []float64) {
	m.count("summed", 8*len(values))
	m.Team.Sum(values)
}

func (m meter) Gather(root int, message []byte) [][]byte {
	m.count("gathered", len(message))
	return m.Team.Gather(root, message)
}

func (m meter) Broadcast(root int, message []byte) []byte {
	message = m.Team.Broadcast(root, message)
	m.count("broadcast", len(message))
	return message
}

// steps fits a table's last column under mpiexec, with the rows shared evenly. Rank 0
// reports its seconds in each phase, and the traffic.
func steps(path string) (reply, error) {
	table, errTable := readArray(path)
	world, errWorld := mpi.Join()
	if err := errors.Join(errTable, errWorld); err != nil || world == nil {
		return nil, cmp.Or(err, errors.New("run this job under mpiexec"))
	}
	defer world.Close()
	columns := make([]pounet.Column, table.Cols)
	for j := range columns {
		columns[j].Values = table.column(j)[world.Rank()*table.Rows/world.Size() : (world.Rank()+1)*table.Rows/world.Size()]
	}
	found, last := reply{}, table.Cols-1
	options := pounet.Options{Tolerance: *tolerance, Threads: 1, Team: meter{world, found}}
	model, err := pounet.Fit(context.Background(), pounet.Data{Inputs: columns[:last], Outputs: columns[last:]}, options)
	gathered := 0.0
	for _, bytes := range team.Share(world, found["gathered"]) {
		gathered += bytes
	}
	if model == nil {
		return nil, err
	}
	found["gathered"] = gathered
	for _, phase := range model.Info().Phases {
		found["phase "+phase.Name] = phase.Time.Seconds()
	}
	return found, nil
}
