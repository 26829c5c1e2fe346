package table

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/table/numpy"
	"github.com/pounet/pounet/internal/table/parquet"
	"github.com/pounet/pounet/internal/table/source"
	"github.com/pounet/pounet/internal/table/text"
	"github.com/pounet/pounet/internal/table/unpack"
)

// Results are a table that is worked out as it is written, so that it is never
// all in memory.
type Results struct {
	Names []string
	// Labels has, for any of the first columns, the texts that CSV shows for its values 0, 1, 2...
	Labels [][]string
	// Rows is the number in all the batches, or negative if that is not yet known.
	Rows    int
	Batches iter.Seq2[Batch, error]
	Pool    *parallel.Pool
}

// A Batch is some consecutive rows of results.
type Batch struct {
	Rows int
	// Fill puts its rows lo to hi-1 in dst, end to end. It is called concurrently.
	Fill func(dst []float64, lo, hi int)
}

// A Format writes results to a file of one kind.
type Format func(context.Context, io.Writer, Results) error

// FormatOf returns the format that a path's extension asks for. The default is CSV.
func FormatOf(path string) (Format, error) {
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".npy":
		return writeNpy, nil
	case ".parquet", ".pq":
		return writeParquet, nil
	case ".xlsx", ".xls", ".ods", ".npz", ".gz", ".zip":
		return nil, fmt.Errorf("%s: %s files are not written; choose .csv, .npy or .parquet", path, extension)
	}
	return writeCSV, nil
}

// stream fills and encodes pieces of the results in parallel, and emits them in order.
func stream[Piece any](ctx context.Context, r Results, encode func(reuse Piece, values []float64) Piece, emit func(Piece) error) error {
	// A model of many parts is quick only if each part gets several points at once, so a piece of a wide table has more cells.
	const usualRows, leastCells, mostCells = 2048, 1 << 13, 1 << 16
	const cellsInRound, leastPieces = 1 << 19, 16
	cells := min(max(usualRows*len(r.Names), leastCells), mostCells)
	size, piecesInRound := max(1, cells/len(r.Names)), max(cellsInRound/cells, leastPieces)
	values, pieces := make([][]float64, piecesInRound), make([]Piece, piecesInRound)
	for batch, err := range r.Batches {
		for start := 0; start < batch.Rows && ctx.Err() == nil; start += size * piecesInRound {
			rows := min(size*piecesInRound, batch.Rows-start)
			r.Pool.Ranges(rows, size, func(lo, hi int) {
				i := lo / size
				values[i] = source.Resized(values[i], (hi-lo)*len(r.Names))
				batch.Fill(values[i], start+lo, start+hi)
				pieces[i] = encode(pieces[i], values[i])
			})
			for _, piece := range pieces[:(rows+size-1)/size] {
				if err := emit(piece); err != nil {
					return err
				}
			}
		}
		if ctx.Err() != nil { // which may be why the input has ended
			return fmt.Errorf("interrupted: %w", ctx.Err())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeRows writes the bytes that appendRows makes of each piece.
func writeRows(ctx context.Context, w io.Writer, r Results, appendRows func([]byte, []float64) []byte) error {
	return stream(ctx, r, func(piece []byte, values []float64) []byte { return appendRows(piece[:0], values) }, func(piece []byte) error {
		_, err := w.Write(piece)
		return err
	})
}

func writeCSV(ctx context.Context, w io.Writer, r Results) error {
	if _, err := w.Write(text.AppendHeader(nil, r.Names)); err != nil {
		return err
	}
	return writeRows(ctx, w, r, func(csv []byte, values []float64) []byte {
		for row := range slices.Chunk(values, len(r.Names)) {
			csv = text.AppendRow(csv, row, r.Labels...)
		}
		return csv
	})
}

// writeNpy writes a matrix of float64.
func writeNpy(ctx context.Context, w io.Writer, r Results) error {
	if r.Rows >= 0 {
		if _, err := w.Write(numpy.MatrixHeader(int64(r.Rows), len(r.Names))); err != nil {
			return err
		}
		return writeRows(ctx, w, r, numpy.AppendValues)
	}
	// The header has the number of rows, so they wait on the disk.
	var spool unpack.Spool
	defer spool.Close()
	rows, err := spool.Fill(func(disk io.Writer) error { return writeRows(ctx, disk, r, numpy.AppendValues) })
	if err == nil {
		header := numpy.MatrixHeader(rows.Size()/8/int64(len(r.Names)), len(r.Names))
		_, err = io.Copy(w, io.MultiReader(bytes.NewReader(header), rows))
	}
	return err
}

func writeParquet(ctx context.Context, w io.Writer, r Results) error {
	writer := parquet.NewWriter(w, r.Names)
	if err := stream(ctx, r, writer.Encode, writer.Write); err != nil {
		return err
	}
	return writer.Close()
}
