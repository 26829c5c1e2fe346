package table

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// checkPages finds the damage that would have the library run out of memory,
// which no recover can catch: it allocates whatever a page claims, and retries
// a bad LZ4 block for ever, in twice the space each time.
func checkPages(file []byte, chunk format.ColumnMetaData) error {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset > 0 {
		start = chunk.DictionaryPageOffset
	}
	pages := bytes.NewBuffer(file[start:min(start+chunk.TotalCompressedSize, int64(len(file)))])
	decoder := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages))
	for pages.Len() > 0 {
		var header format.PageHeader
		if err := decoder.Decode(&header); err != nil {
			return err
		}
		v2, size := header.DataPageHeaderV2.V, int(header.UncompressedPageSize)
		if int(header.CompressedPageSize) > pages.Len() || int64(max(header.DataPageHeader.V.NumValues, v2.NumValues)) > chunk.NumValues {
			return errors.New("a page is larger than its column")
		}
		page := pages.Next(int(header.CompressedPageSize))
		if err := checkUnpacked(len(file), float64(max(size, 8*int(header.DictionaryPageHeader.V.NumValues)))); err != nil {
			return err
		}
		if chunk.Codec != format.Lz4Raw || v2.IsCompressed.Valid && !v2.IsCompressed.V {
			continue
		}
		levels := v2.DefinitionLevelsByteLength + v2.RepetitionLevelsByteLength
		if _, err := lz4.UncompressBlock(page[levels:], make([]byte, size)); err != nil {
			return fmt.Errorf("a page does not unpack: %w", err)
		}
	}
	return nil
}
