package export

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/tessellate"
)

// cellTypes has VTK's number for a shape, by its numbers of axes and of vertices.
var cellTypes = map[[2]int]uint8{{1, 2}: 3, {2, 3}: 5, {2, 4}: 9, {3, 4}: 10, {3, 8}: 12}

func (g *Grid) types() []uint8 {
	return cloud.Map(g.mesh.Cells, func(c tessellate.Cell) uint8 { return cellTypes[[2]int{len(g.mesh.Axes), len(c.Vertices)}] })
}

func (g *Grid) coordinates() (xyz []float64) {
	for _, place := range g.mesh.Vertices {
		xyz = append(xyz, place[:]...)
	}
	return xyz
}

// pack returns the bytes of a slice of numbers, for which Append cannot fail.
func pack(order binary.ByteOrder, numbers any) []byte {
	packed, _ := binary.Append(nil, order, numbers)
	return packed
}

// WriteVTK writes the grid in VTK's legacy format.
func (g *Grid) WriteVTK(w io.Writer) error {
	out := bufio.NewWriter(w)
	section := func(numbers any, format string, args ...any) {
		fmt.Fprintf(out, "%s\n%s\n", fmt.Sprintf(format, args...), pack(binary.BigEndian, numbers))
	}
	var lists []int32
	for _, cell := range g.mesh.Cells {
		lists = append(append(lists, int32(len(cell.Vertices))), cell.Vertices...)
	}
	vertices, cells := len(g.mesh.Vertices), len(g.mesh.Cells)
	fmt.Fprint(out, "# vtk DataFile Version 4.2\npounet export\nBINARY\nDATASET UNSTRUCTURED_GRID\n")
	section(g.coordinates(), "POINTS %d double", vertices)
	section(lists, "CELLS %d %d", cells, len(lists))
	section(cloud.Map(g.types(), func(t uint8) int32 { return int32(t) }), "CELL_TYPES %d", cells)
	fmt.Fprintf(out, "POINT_DATA %d\nFIELD outputs %d\n", vertices, len(g.atVertices))
	for _, a := range g.atVertices {
		section(a.values, "%s %d %d double", oneWord(a.name), a.components, vertices)
	}
	if len(g.inCells) > 0 {
		fmt.Fprintf(out, "CELL_DATA %d\nFIELD parts %d\n", cells, len(g.inCells))
	}
	for _, a := range g.inCells {
		section(a.values, "%s %d %d int", a.name, a.components, cells)
	}
	return out.Flush()
}

// oneWord escapes a name as VTK does, so that its reader restores it.
func oneWord(name string) string {
	var word strings.Builder
	for _, c := range []byte(name) {
		if c <= ' ' || c > '~' || c == '%' || c == '"' {
			fmt.Fprintf(&word, "%%%02X", c)
		} else {
			word.WriteByte(c)
		}
	}
	return word.String()
}

func escaped(text string) string {
	var markup strings.Builder
	_ = xml.EscapeText(&markup, []byte(text)) // a builder takes all
	return markup.String()
}

// compressed encodes numbers as one block of zlib, after a header with the number of blocks,
// the size of a full one and of the last, and the size that each shrank to.
func compressed(numbers any) string {
	var block bytes.Buffer
	packed := pack(binary.LittleEndian, numbers)
	deflater, _ := zlib.NewWriterLevel(&block, zlib.BestSpeed) // none of these can fail on a buffer
	_, _ = deflater.Write(packed)
	_ = deflater.Close()
	header := []uint64{1, uint64(len(packed)), uint64(len(packed)), uint64(block.Len())}
	return base64.StdEncoding.EncodeToString(pack(binary.LittleEndian, header)) + base64.StdEncoding.EncodeToString(block.Bytes())
}

// WriteVTU writes the grid in VTK's XML format.
func (g *Grid) WriteVTU(w io.Writer) error {
	out, m := bufio.NewWriter(w), g.mesh
	data := func(kind, name string, components int, numbers any) {
		fmt.Fprintf(out, `<DataArray type="%s" Name="%s" NumberOfComponents="%d" format="binary">%s</DataArray>`+"\n", kind, escaped(name), components, compressed(numbers))
	}
	var vertices, ends []int32
	for _, cell := range m.Cells {
		vertices = append(vertices, cell.Vertices...)
		ends = append(ends, int32(len(vertices)))
	}
	fmt.Fprint(out, xml.Header, `<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64" compressor="vtkZLibDataCompressor">`, "\n<UnstructuredGrid>\n")
	if clock := m.Clock(); clock >= 0 && !slices.Contains(m.Axes, clock) {
		fmt.Fprintf(out, `<FieldData><DataArray type="Float64" Name="TimeValue" NumberOfTuples="1" format="ascii">%g</DataArray></FieldData>`+"\n", m.Fixed[clock])
	}
	fmt.Fprintf(out, "<Piece NumberOfPoints=\"%d\" NumberOfCells=\"%d\">\n<Points>\n", len(m.Vertices), len(m.Cells))
	data("Float64", "points", 3, g.coordinates())
	fmt.Fprint(out, "</Points>\n<Cells>\n")
	data("Int32", "connectivity", 1, vertices)
	data("Int32", "offsets", 1, ends)
	data("UInt8", "types", 1, g.types())
	// These two are what a viewer colours by and draws as arrows, until it is told otherwise.
	fmt.Fprintf(out, "</Cells>\n<PointData Scalars=\"%s\"", escaped(g.atVertices[0].name))
	if vectors := g.atVertices[2*len(m.OutputNames):]; len(vectors) > 0 {
		fmt.Fprintf(out, ` Vectors="%s"`, escaped(vectors[0].name))
	}
	fmt.Fprint(out, ">\n")
	for _, a := range g.atVertices {
		data("Float64", a.name, a.components, a.values)
	}
	fmt.Fprint(out, "</PointData>\n<CellData>\n")
	for _, a := range g.inCells {
		data("Int32", a.name, a.components, a.values)
	}
	fmt.Fprint(out, "</CellData>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n")
	return out.Flush()
}

// WriteCollection writes ParaView's list of the file for each time. The names are relative to the list's folder.
func WriteCollection(w io.Writer, times []float64, files []string) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, xml.Header, `<VTKFile type="Collection" version="0.1">`, "\n<Collection>\n")
	for i, file := range files {
		fmt.Fprintf(out, `<DataSet timestep="%g" part="0" file="%s"/>`+"\n", times[i], escaped(file))
	}
	fmt.Fprint(out, "</Collection>\n</VTKFile>\n")
	return out.Flush()
}
