package neural

import (
	"context"
	"testing"

	"github.com/pounet/pounet/internal/checkpoint"
	"github.com/pounet/pounet/internal/testtool"
	"github.com/pounet/pounet/internal/train"
)

func TestResumedTrainingEndsAsUnbrokenTraining(t *testing.T) {
	p := compile(t, rod, false)
	for name, set := range map[string]train.Settings{
		"Adam":              {Model: train.MLP, Width: 4, Depth: 1, Optimizer: train.Adam, Epochs: 270, Tolerance: 1e-4},
		"then Gauss-Newton": {Model: train.MLP, Width: 4, Depth: 2, Epochs: 120, Tolerance: 1e-4},
	} {
		t.Run(name, func(t *testing.T) {
			testtool.RequireResumable(t, 5, func(ctx context.Context, book *checkpoint.Book, tick func()) any {
				return mustSolve(t, train.Run{Context: ctx, Book: book, Report: func(train.Progress) { tick() }}, p, set).Model
			})
		})
	}
}
