package value

import (
	"slices"
	"strconv"
	"strings"

	"lintel.dev/lintel/pkg/internal/model"
)

// RetryCauses is the words of proxy_next_upstream.
var RetryCauses = Refine(Words(OneOf(
	"error", "timeout", "invalid_header", "non_idempotent", "off",
	"http_403", "http_404", "http_429", "http_500", "http_502", "http_503", "http_504",
)), "list of causes", "causes between spaces, such as error timeout http_502", func(words []string) (model.Retry, error) {
	var retry model.Retry
	if slices.Contains(words, "off") {
		return retry, nil
	}
	slices.Sort(words)
	for _, word := range slices.Compact(slices.Clone(words)) {
		if status, err := strconv.Atoi(strings.TrimPrefix(word, "http_")); err == nil {
			retry.OnStatus = append(retry.OnStatus, status)
		}
	}
	retry.OnError, retry.OnTimeout = slices.Contains(words, "error"), slices.Contains(words, "timeout")
	retry.OnInvalidHeader, retry.NonIdempotent = slices.Contains(words, "invalid_header"), slices.Contains(words, "non_idempotent")
	return retry, nil
})
