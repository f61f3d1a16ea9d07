package manifest

import "bytes"

// chunk is the text of one YAML document or JSON value.
type chunk struct {
	text []byte
	// linesBefore is the number of lines of the file that precede text.
	linesBefore int
}

// split cuts a stream into documents without parsing it, so that they can be
// parsed in parallel and a mistake in one does not hide the others. YAML forbids
// its markers at the start of any content line, which makes the cut exact.
// Concatenated JSON objects, as jq prints them, are cut where one opens in the
// first column after another has closed.
func split(text []byte) []chunk {
	var (
		chunks                []chunk
		start, startLine      int
		offset, number        int
		firstByte, latestByte byte // of the current document's content
	)
	for line := range bytes.Lines(text) {
		trimmed := bytes.TrimSpace(line)
		marker := isMarker(line, "---")
		nextJSON := line[0] == '{' && firstByte == '{' && latestByte == '}'
		// A %YAML directive belongs to the document that follows it.
		if (marker && firstByte != '%') || nextJSON || (line[0] == '%' && latestByte == endMarker) {
			if offset > start {
				chunks = append(chunks, chunk{text[start:offset], startLine})
			}
			start, startLine, firstByte, latestByte = offset, number, 0, 0
		}
		switch {
		case marker:
			firstByte = 0
		case isMarker(line, "..."):
			latestByte = endMarker
		case len(trimmed) > 0 && trimmed[0] != '#':
			if firstByte == 0 {
				firstByte = trimmed[0]
			}
			latestByte = trimmed[len(trimmed)-1]
		}
		offset += len(line)
		number++
	}
	return append(chunks, chunk{text[start:], startLine})
}

// endMarker stands for a "..." line; no trimmed line ends in a line feed.
const endMarker = '\n'

func isMarker(line []byte, marker string) bool {
	rest, ok := bytes.CutPrefix(line, []byte(marker))
	return ok && (len(rest) == 0 || rest[0] == '\n' || rest[0] == '\r' || rest[0] == ' ' || rest[0] == '\t')
}
