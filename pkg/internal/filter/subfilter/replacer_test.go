package subfilter

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// replaceWhole is the same job, done plainly on a whole text.
func replaceWhole(text string, finds []string, repeat bool) string {
	var out strings.Builder
	for finds = slices.Clone(finds); text != ""; {
		i := slices.IndexFunc(finds, func(find string) bool {
			return find != "" && strings.HasPrefix(strings.ToLower(text), strings.ToLower(find))
		})
		if i < 0 {
			out.WriteByte(text[0])
			text = text[1:]
			continue
		}
		out.WriteString("<" + finds[i] + ">")
		if text = text[len(finds[i]):]; !repeat {
			finds = slices.Delete(finds, i, i+1)
		}
	}
	return out.String()
}

func FuzzReplacerIgnoresHowTheBodyIsCut(f *testing.F) {
	f.Add("aaab AAB aa", "aab", "a", true)
	f.Add("abcabcab", "abc", "bc", false)
	f.Add("ends in a part: </hea", "</head>", "", true)
	f.Fuzz(func(t *testing.T, text, first, second string, repeat bool) {
		if strings.ContainsFunc(text+first+second, func(r rune) bool { return r > 127 }) {
			t.Skip("only ASCII has one meaning of letter case")
		}
		finds := []string{first, second}
		for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text)), iotest.DataErrReader(strings.NewReader(text))} {
			r := &replacer{source: source, repeat: repeat}
			for _, find := range finds {
				r.add([]byte(find), []byte("<"+find+">"))
			}
			if err := iotest.TestReader(r, []byte(replaceWhole(text, finds, repeat))); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestReplacerPassesOnWhatCannotMatchBeforeItWaits(t *testing.T) {
	failure := errors.New("the backend hung up")
	r := &replacer{source: io.MultiReader(strings.NewReader("a dog, a ca"), iotest.ErrReader(failure))}
	r.add([]byte("cat"), nil)
	buffer := make([]byte, 64)
	if n, err := r.Read(buffer); string(buffer[:n]) != "a dog, a " || err != nil {
		t.Errorf("the first read gave %q, %v", buffer[:n], err)
	}
	if rest, err := io.ReadAll(r); string(rest) != "ca" || !errors.Is(err, failure) {
		t.Errorf("the rest is %q, %v", rest, err)
	}
}
