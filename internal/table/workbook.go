package table

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// A workbook is an open .xlsx file.
type workbook struct {
	*excelize.File
	size     int64
	hasDates bool
	// doubtful says that some formula may never have been calculated.
	doubtful bool
}

// openWorkbook writes a sheet out as text, a line for each row, and reads that.
// So titles, headers, units and bad cells mean the same in both.
func (f *file) openWorkbook(stored *io.SectionReader, archive *zip.Reader, options Options) error {
	t, w := &f.Table, workbook{size: stored.Size()}
	err := w.inspect(archive)
	if err != nil {
		return err
	}
	const inMemory = 1 << 40 // openArchive has set the limit, and we want no temporary files
	if w.File, err = excelize.OpenReader(stored, excelize.Options{UnzipSizeLimit: inMemory, UnzipXMLSizeLimit: inMemory}); err != nil {
		return damaged("workbook", err)
	}
	defer w.Close()
	w.markDates()
	s, err := w.choose(t, options.Sheet)
	if err != nil {
		return err
	}
	t.Name += ", sheet " + excerpt(s.name)
	if err := cmp.Or(w.checkFormulas(s), w.shieldNumbers(s, options.Decimal)); err != nil {
		return err
	}
	if s.trimSide() {
		last, _ := excelize.ColumnNumberToName(s.width) // in range, as it was read from there
		t.notef("skipped as remarks: the cells to the right of column %s", last)
	}
	if foot := s.trimFoot(); foot.Count > 0 {
		t.notef("skipped as remarks under the table: %v", foot)
	}
	options.separator = '\t'
	return f.openText(bufio.NewReader(bytes.NewReader(s.text())), nil, options)
}

var formulaWithoutValue = regexp.MustCompile(`</f>\s*(<v\s*/>|<v></v>|</c>)`)

// inspect finds the damage that the library would take for the end of a sheet.
func (w *workbook) inspect(archive *zip.Reader) error {
	for _, member := range archive.File {
		contents, err := unzip(member)
		if err != nil {
			return err
		}
		if strings.HasPrefix(member.Name, "xl/worksheets/") && strings.HasSuffix(member.Name, ".xml") {
			if !bytes.HasSuffix(bytes.TrimSpace(contents), []byte("worksheet>")) {
				return damaged("workbook", fmt.Errorf("%s has no end", excerpt(member.Name)))
			}
			w.doubtful = w.doubtful || formulaWithoutValue.Match(contents)
		}
	}
	return nil
}

// markDates leaves the workbook with two number formats: one for all dates and
// times, which are stored as plain numbers, and none for the rest.
func (w *workbook) markDates() {
	const general, dateAndTime = 0, 22
	if w.Styles == nil || w.Styles.CellXfs == nil {
		return
	}
	custom := map[int]string{}
	if w.Styles.NumFmts != nil {
		for _, f := range w.Styles.NumFmts.NumFmt {
			custom[f.NumFmtID] = f.FormatCode
		}
	}
	w.Styles.NumFmts = nil
	for i, style := range w.Styles.CellXfs.Xf {
		id := *cmp.Or(style.NumFmtID, new(general))
		w.Styles.CellXfs.Xf[i].NumFmtID = new(general)
		if isDateFormat(id, custom[id]) {
			w.Styles.CellXfs.Xf[i].NumFmtID, w.hasDates = new(dateAndTime), true
		}
	}
}

func isDateFormat(id int, code string) bool {
	if code == "" { // built in: ECMA-376, part 1, 18.8.30
		return 14 <= id && id <= 22 || 27 <= id && id <= 36 || 45 <= id && id <= 47 || 50 <= id && id <= 58
	}
	parser := nfp.NumberFormatParser()
	return slices.ContainsFunc(parser.Parse(code), func(section nfp.Section) bool {
		return slices.ContainsFunc(section.Items, func(token nfp.Token) bool {
			return token.TType == nfp.TokenTypeDateTimes || token.TType == nfp.TokenTypeElapsedDateTimes
		})
	})
}

// choose returns the sheet that was asked for or, if none was, the first in
// view that is not a mere cover or summary beside another.
func (w *workbook) choose(t *Table, wanted string) (sheet, error) {
	names := w.GetSheetList()
	if wanted != "" {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) })
		if number, err := strconv.Atoi(wanted); i < 0 && err == nil {
			i = number - 1
		}
		if i < 0 || i >= len(names) {
			return sheet{}, fmt.Errorf("--sheet: there is no sheet %s; the workbook has %s", excerpt(wanted), excerpts(names))
		}
		return w.sheet(names[i])
	}
	var sheets []sheet
	most := 0
	for _, name := range names {
		if visible, _ := w.GetSheetVisible(name); !visible { // an error here means no such sheet
			continue
		}
		s, err := w.sheet(name)
		if err != nil {
			return sheet{}, err
		}
		if len(s.rows) > 0 {
			sheets, most = append(sheets, s), max(most, s.numbers)
		}
	}
	if len(sheets) == 0 {
		return sheet{}, errors.New("there is no table: every sheet is empty or hidden")
	}
	const share = 4
	s := sheets[slices.IndexFunc(sheets, func(s sheet) bool { return share*s.numbers >= most })]
	if len(sheets) > 1 {
		t.notef("read the sheet %s of %s; --sheet chooses another", excerpt(s.name), excerpts(names))
	}
	return s, nil
}

func (w *workbook) sheet(name string) (sheet, error) {
	s := sheet{name: name}
	err := w.eachRow(name, true, func(r int, cells []string) error {
		s.add(r, cells)
		const perCell = 16 // for gaps too
		return checkUnpacked(w.size, perCell*float64(s.width)*float64(s.filled))
	})
	if err != nil || !w.hasDates {
		return s, err
	}
	return s, w.eachRow(name, false, func(r int, shown []string) error {
		for c, text := range shown {
			if strings.Contains(text, ":") {
				s.rows[r][c] = text
			}
		}
		return nil
	})
}

// eachRow visits the rows that are not empty, with their cells as stored or as shown.
func (w *workbook) eachRow(name string, stored bool, visit func(r int, cells []string) error) error {
	rows, err := w.Rows(name)
	if err != nil {
		return damaged("workbook", err)
	}
	defer rows.Close()
	for r := 0; rows.Next(); r++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: stored})
		if err != nil {
			return damaged("workbook", err)
		}
		if len(cells) > 0 {
			if err := visit(r, cells); err != nil {
				return err
			}
		}
	}
	if err := rows.Error(); err != nil {
		return damaged("workbook", err)
	}
	return nil
}

// checkFormulas refuses a formula with no value, as libraries that write
// workbooks leave them. It would pass for an empty cell.
func (w *workbook) checkFormulas(s sheet) error {
	if !w.doubtful {
		return nil
	}
	for address := range s.cells(func(text string) bool { return text == "" }) {
		formula, formulaErr := w.GetCellFormula(s.name, address)
		kind, kindErr := w.GetCellType(s.name, address)
		if err := cmp.Or(formulaErr, kindErr); err != nil {
			return damaged("workbook", err)
		}
		if formula != "" && kind != excelize.CellTypeFormula { // the type of a formula that gave text
			return fmt.Errorf("cell %s has the formula %s but no value; open the workbook in a spreadsheet, and save it", address, excerpt("="+formula))
		}
	}
	return nil
}

// shieldNumbers keeps decimal commas in a sheet's text from changing the meaning
// of its true numbers, by writing those with no mark: 1.234 as 1234e-3.
func (w *workbook) shieldNumbers(s sheet, decimal byte) error {
	if decimal != ',' && !s.hasCommas {
		return nil
	}
	for address, cell := range s.cells(func(text string) bool { return strings.Contains(text, ".") }) {
		kind, err := w.GetCellType(s.name, address)
		if err != nil {
			return damaged("workbook", err)
		}
		if value, err := strconv.ParseFloat(*cell, 64); err == nil && (kind == excelize.CellTypeNumber || kind == excelize.CellTypeUnset) {
			mantissa, power, _ := strings.Cut(strconv.FormatFloat(value, 'e', -1, 64), "e")
			whole, fraction, _ := strings.Cut(mantissa, ".")
			exponent, _ := strconv.Atoi(power)
			*cell = fmt.Sprintf("%s%se%d", whole, fraction, exponent-len(fraction))
		}
	}
	return nil
}
