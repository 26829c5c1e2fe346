//go:build linux && (amd64 || arm64) && !nompi

package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pounet/pounet"
	"github.com/pounet/pounet/internal/testtool"
)

// surface takes a fit several rounds of drafts, so that there is time to disturb it.
func surface(a, b float64) float64 { return math.Sin(25*a*b) + 1/(1+100*(a-b)*(a-b)) }

// A cluster is a folder with three shards of the surface, and an MPI to fit them with.
type cluster struct {
	*testing.T
	testtool.MPI
	folder string
}

const (
	shardRows = 20_000
	// fitShards has too little memory to fit the rows whole.
	fitShards = "0.csv 1.csv 2.csv --memory 10MB --tol 1e-4 -o model.pou"
	// fitAndSave writes a checkpoint after each step.
	fitAndSave     = fitShards + " --checkpoint-every 1ms"
	modelFile      = "model.pou"
	checkpointFile = "model.pou.checkpoint"
)

func eachCluster(t *testing.T, test func(cluster)) {
	testtool.EachMPI(t, func(t *testing.T, m testtool.MPI) {
		c := cluster{t, m, t.TempDir()}
		for shard := range 3 {
			c.write(fmt.Sprint(shard, ".csv"), "a,b,y\n"+surfaceRows(uint64(shard), shardRows))
		}
		test(c)
	})
}

func surfaceRows(seed uint64, count int) string {
	var rows strings.Builder
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		a, b := random.Float64(), random.Float64()
		fmt.Fprintf(&rows, "%v,%v,%v\n", a, b, surface(a, b))
	}
	return rows.String()
}

func (c cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c cluster) write(name, contents string) {
	c.must(os.WriteFile(filepath.Join(c.folder, name), []byte(contents), 0o666))
}

// read returns nothing for a file that is not there.
func (c cluster) read(name string) string {
	contents, _ := os.ReadFile(filepath.Join(c.folder, name))
	return string(contents)
}

// values evaluates the saved model at points that it has not seen.
func (c cluster) values() (values, truth []float64, info pounet.Info) {
	c.Helper()
	model, err := pounet.Load(filepath.Join(c.folder, modelFile))
	c.must(err)
	values = make([]float64, 5000)
	random := rand.New(rand.NewPCG(0, 1))
	for i := range values {
		a, b := random.Float64(), random.Float64()
		model.Eval(values[i:i+1], []float64{a, b})
		truth = append(truth, surface(a, b))
	}
	return values, truth, model.Info()
}

// A job is one launch of pounet fit.
type job struct {
	cluster
	cmd    *exec.Cmd
	output bytes.Buffer
	ended  chan struct{}
}

// start launches the ranks. Each first runs a line of shell, which knows its $rank.
func (c cluster) start(ranks int, before, arguments string) *job {
	script := fmt.Sprintf("rank=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}; echo $$ >$rank.pid\n%s\nexec pounet fit %s", before, arguments)
	j := &job{cluster: c, cmd: c.Command(c.T, ranks, "sh", "-c", script), ended: make(chan struct{})}
	j.cmd.Dir, j.cmd.Stdout, j.cmd.Stderr = c.folder, &j.output, &j.output
	c.must(j.cmd.Start())
	go func() {
		_ = j.cmd.Wait() // the status is in ProcessState
		close(j.ended)
	}()
	c.Cleanup(func() { <-j.ended })
	return j
}

// midway waits for the first checkpoint, and returns a rank's process number.
func (j *job) midway(rank int) int {
	j.Helper()
	for j.read(checkpointFile) == "" {
		select {
		case <-j.ended:
			j.Fatalf("the job ended with no checkpoint:\n%s", &j.output)
		case <-time.After(time.Millisecond):
		}
	}
	pid, err := strconv.Atoi(strings.TrimSpace(j.read(fmt.Sprint(rank, ".pid"))))
	j.must(err)
	return pid
}

func (j *job) wait() (status int, output string) {
	<-j.ended
	return j.cmd.ProcessState.ExitCode(), j.output.String()
}

// expect checks the job's status, and that it said each thing once.
func (j *job) expect(want int, said ...string) {
	j.Helper()
	status, output := j.wait()
	notOnce := func(text string) bool { return strings.Count(output, text) != 1 }
	if status != want || slices.ContainsFunc(said, notOnce) || strings.Count(output, "pounet: ") != min(want, 1) {
		j.Fatalf("got status %d, want %d with each of %q once, in:\n%s", status, want, said, output)
	}
}
