// Package team is how the processes of one fit work together.
package team

// A Team is processes that run the same code, each on its own share of the rows.
// All of them must make the same calls, in the same order.
//
// The calls return no error: a team that loses a member cannot go on, and ends
// its processes with a message.
type Team interface {
	// Rank is this process's number, from 0 to Size() - 1.
	Rank() int
	Size() int
	// Sum replaces each value by its sum over the team, with the same bits for all.
	Sum(values []float64)
	// Gather returns every rank's message, in order, to the root, and nil to the rest.
	Gather(root int, message []byte) [][]byte
	// Broadcast returns the root's message to all.
	Broadcast(root int, message []byte) []byte
}

// Alone is the team of one.
type Alone struct{}

// Rank implements [Team].
func (Alone) Rank() int { return 0 }

// Size implements [Team].
func (Alone) Size() int { return 1 }

// Sum implements [Team].
func (Alone) Sum([]float64) {}

// Gather implements [Team].
func (Alone) Gather(_ int, message []byte) [][]byte { return [][]byte{message} }

// Broadcast implements [Team].
func (Alone) Broadcast(_ int, message []byte) []byte { return message }
