package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/pounet/pounet/internal/parallel"
)

// Results are a table that is worked out as it is written, so that it is never
// all in memory.
type Results struct {
	Names []string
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
	const cellsInPiece, piecesInRound = 1 << 13, 64
	size := max(1, cellsInPiece/len(r.Names))
	var values [piecesInRound][]float64
	var pieces [piecesInRound]Piece
	for batch, err := range r.Batches {
		for start := 0; start < batch.Rows && ctx.Err() == nil; start += size * piecesInRound {
			rows := min(size*piecesInRound, batch.Rows-start)
			r.Pool.Ranges(rows, size, func(lo, hi int) {
				i := lo / size
				values[i] = resized(values[i], (hi-lo)*len(r.Names))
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
	if _, err := w.Write(AppendHeader(nil, r.Names)); err != nil {
		return err
	}
	return writeRows(ctx, w, r, func(csv []byte, values []float64) []byte {
		for row := range slices.Chunk(values, len(r.Names)) {
			csv = AppendRow(csv, row)
		}
		return csv
	})
}

// writeNpy writes a matrix of float64. The library would need all of it at once.
func writeNpy(ctx context.Context, w io.Writer, r Results) error {
	if r.Rows >= 0 {
		if _, err := w.Write(npyHeader(int64(r.Rows), len(r.Names))); err != nil {
			return err
		}
		return writeRows(ctx, w, r, appendDoubles)
	}
	// The header has the number of rows, so they wait on the disk.
	var rows spool
	defer rows.close()
	if err := rows.openDisk(); err != nil {
		return err
	}
	if err := writeRows(ctx, rows.disk, r, appendDoubles); err != nil {
		return err
	}
	size, err := rows.disk.Seek(0, io.SeekCurrent)
	if err == nil {
		header := npyHeader(size/8/int64(len(r.Names)), len(r.Names))
		_, err = io.Copy(w, io.MultiReader(bytes.NewReader(header), io.NewSectionReader(rows.disk, 0, size)))
	}
	return err
}

func npyHeader(rows int64, columns int) []byte {
	const length = 128 - len(npyMagic) - 4 // so that the numbers are aligned
	description := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }", rows, columns)
	header := binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(length))
	return fmt.Appendf(header, "%-*s\n", length-1, description)
}

func appendDoubles(file []byte, values []float64) []byte {
	for _, value := range values {
		file = binary.LittleEndian.AppendUint64(file, math.Float64bits(value))
	}
	return file
}

// An orderedGroup is a Parquet schema whose columns are not sorted by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// writeParquet writes columns of doubles, with null for NaN.
func writeParquet(ctx context.Context, w io.Writer, r Results) error {
	const cellsInGroup = 1 << 22
	var root orderedGroup
	for _, name := range r.Names {
		root.fields = append(root.fields, parquet.Group{name: parquet.Optional(parquet.Leaf(parquet.DoubleType))}.Fields()...)
	}
	writer := parquet.NewWriter(w, parquet.NewSchema("pounet", root), parquet.Compression(&parquet.Snappy),
		parquet.MaxRowsPerRowGroup(int64(max(1, cellsInGroup/len(r.Names)))))
	var rows []parquet.Row
	err := stream(ctx, r, func(piece parquet.Row, values []float64) parquet.Row {
		piece = piece[:0]
		for i, value := range values {
			cell := parquet.DoubleValue(value).Level(0, 1, i%len(r.Names))
			if math.IsNaN(value) {
				cell = parquet.NullValue().Level(0, 0, i%len(r.Names))
			}
			piece = append(piece, cell)
		}
		return piece
	}, func(piece parquet.Row) error {
		rows = slices.AppendSeq(rows[:0], slices.Chunk(piece, len(r.Names)))
		_, err := writer.WriteRows(rows)
		return err
	})
	if err != nil {
		return err
	}
	return writer.Close()
}
