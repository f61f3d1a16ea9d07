package value

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/nginxconf"
)

// Bool is what Go's ParseBool takes.
var Bool = Type[bool]{Name: "boolean", Want: `"true" or "false"`, Parse: func(text string) (bool, error) {
	parsed, err := strconv.ParseBool(text)
	if err != nil {
		return false, Not(text, "a boolean")
	}
	return parsed, nil
}}

// OnOff is nginx's boolean.
var OnOff = Refine(OneOf("on", "off"), "on, off", `"on" or "off"`, func(word string) (bool, error) { return word == "on", nil })

// Int is a whole number of 32 bits.
var Int = Type[int]{Name: "integer", Want: "a whole number", Parse: func(text string) (int, error) {
	parsed, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, Not(text, "a whole number")
	}
	return int(parsed), nil
}}

// Between is a whole number from low to high.
func Between(low, high int) Type[int] {
	want := fmt.Sprintf("a whole number from %d to %d", low, high)
	if high == math.MaxInt32 {
		want = fmt.Sprintf("a whole number, %d or more", low)
	}
	return Refine(Int, "integer", want, func(n int) (int, error) {
		if n < low || n > high {
			return 0, fmt.Errorf("%d is out of range", n)
		}
		return n, nil
	})
}

// Count is a whole number that is not negative, and Positive one that is not zero either.
var Count, Positive = Between(0, math.MaxInt32), Between(1, math.MaxInt32)

// Port is a TCP or UDP port.
var Port = Type[uint16]{Name: "port", Want: "a port from 1 to 65535", Parse: func(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, Not(text, "a port")
	}
	return uint16(port), nil
}}

// Seconds is a number of seconds with no unit.
// Timeout is the same, and is not zero.
var Seconds, Timeout = seconds(Count), seconds(Positive)

func seconds(number Type[int]) Type[time.Duration] {
	return Refine(number, "seconds", "a number of seconds with no unit, such as 60", func(n int) (time.Duration, error) {
		return time.Duration(n) * time.Second, nil
	})
}

// Size is a number of bytes, or of k, m or g in powers of 1024.
var Size = Type[int64]{Name: "size", Want: "a number with an optional k, m or g, such as 8m", Parse: func(text string) (int64, error) {
	digits, shift := strings.ToLower(strings.TrimSpace(text)), 0
	if last := len(digits) - 1; last > 0 {
		if unit := strings.IndexByte("kmg", digits[last]); unit >= 0 {
			digits, shift = digits[:last], 10*(unit+1)
		}
	}
	n, err := strconv.ParseInt(digits, 10, 64-shift)
	if err != nil || strings.ContainsAny(digits, "+-") {
		return 0, Not(text, "a size")
	}
	return n << shift, nil
}}

// GoDuration is what Go's ParseDuration takes, and is not negative.
var GoDuration = Type[time.Duration]{Name: "duration", Want: "a duration such as 5s", Parse: func(text string) (time.Duration, error) {
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return 0, Not(text, "a duration")
	}
	return parsed, nil
}}

// Time is nginx's notation: numbers with units, largest first, where no unit is seconds.
var Time = Type[time.Duration]{Name: "time", Want: "a time such as 90s or 1h30m", Parse: func(text string) (time.Duration, error) {
	parsed, ok := nginxconf.ParseTime(strings.TrimSpace(text))
	if !ok {
		return 0, Not(text, "a time")
	}
	return parsed, nil
}}
