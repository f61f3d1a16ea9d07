package compress

import (
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
)

// brotliWindowBits gives the 512 KiB window of nginx's module. The library's
// own default takes eight times the memory for each response.
const brotliWindowBits = 19

type encoder interface {
	io.WriteCloser
	Flush() error
	Reset(io.Writer)
}

// format is a content coding, with a pool of encoders for each level.
type format struct {
	name               string
	ratioVariable      string
	minLevel, maxLevel int
	newEncoder         func(level int) encoder
	pools              [brotli.BestCompression + 1]sync.Pool
}

var (
	gzipFormat = &format{
		name: "gzip", ratioVariable: "gzip_ratio", minLevel: gzip.BestSpeed, maxLevel: gzip.BestCompression,
		newEncoder: func(level int) encoder {
			writer, _ := gzip.NewWriterLevel(nil, level) // checkLevel has passed
			return writer
		},
	}
	brotliFormat = &format{
		name: "br", ratioVariable: "brotli_ratio", minLevel: brotli.BestSpeed, maxLevel: brotli.BestCompression,
		newEncoder: func(level int) encoder {
			return brotli.NewWriterOptions(nil, brotli.WriterOptions{Quality: level, LGWin: brotliWindowBits})
		},
	}
)

func (f *format) checkLevel(level int) error {
	if level < f.minLevel || level > f.maxLevel {
		return fmt.Errorf("the %s level %d is not between %d and %d", f.name, level, f.minLevel, f.maxLevel)
	}
	return nil
}
