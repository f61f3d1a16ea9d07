package nginxconf

import (
	"math"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var timeUnits = map[string]time.Duration{
	"ms": time.Millisecond, "": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour,
	"d": day, "w": 7 * day, "M": 30 * day, "y": 365 * day,
}

// ParseTime reads numbers with units, largest first, such as 1h30m. No unit is seconds.
func ParseTime(text string) (total time.Duration, valid bool) {
	const digits = "0123456789"
	previous := time.Duration(math.MaxInt64)
	for rest := strings.TrimSpace(text); ; {
		afterNumber := strings.TrimLeft(rest, digits)
		number := rest[:len(rest)-len(afterNumber)]
		rest = strings.TrimLeftFunc(afterNumber, func(r rune) bool { return !strings.ContainsRune(digits, r) })
		unit, known := timeUnits[strings.TrimRight(afterNumber[:len(afterNumber)-len(rest)], " ")]
		n, err := strconv.ParseInt(number, 10, 64)
		if err != nil || !known || unit >= previous || n > int64((math.MaxInt64-total)/unit) {
			return 0, false
		}
		total, previous = total+time.Duration(n)*unit, unit
		if rest == "" {
			return total, true
		}
	}
}
