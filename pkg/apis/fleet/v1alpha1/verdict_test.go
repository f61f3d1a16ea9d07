package v1alpha1

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

var usualCheck = Check{MinRequests: 50, MaxErrorIncrease: 2}

func TestJudge(t *testing.T) {
	clean := Counts{Requests: 1000}
	for name, tc := range map[string]struct {
		before, after Counts
		want          Verdict
	}{
		"no errors":                         {clean, Counts{Requests: 50}, VerdictHealthy},
		"one request short":                 {clean, Counts{Requests: 49}, VerdictTooFewRequests},
		"few requests, all failed":          {clean, Counts{Requests: 5, ServerErrors: 5}, VerdictTooFewRequests},
		"5xx":                               {clean, Counts{Requests: 50, ServerErrors: 50}, VerdictErrorsRose},
		"a dropped route":                   {clean, Counts{Requests: 200, NotFound: 40}, VerdictErrorsRose},
		"a broken certificate":              {clean, Counts{Requests: 200, TLSFailures: 40}, VerdictErrorsRose},
		"as many 404s as ever":              {Counts{Requests: 1000, NotFound: 300}, Counts{Requests: 100, NotFound: 31}, VerdictHealthy},
		"as many 5xx as ever":               {Counts{Requests: 1000, ServerErrors: 300}, Counts{Requests: 100, ServerErrors: 30}, VerdictHealthy},
		"exactly the allowed rise":          {Counts{Requests: 1000, NotFound: 70}, Counts{Requests: 100, NotFound: 9}, VerdictHealthy},
		"a rise that chance explains":       {clean, Counts{Requests: 50, ServerErrors: 2}, VerdictTooFewRequests},
		"the same rise in many requests":    {Counts{Requests: 50000}, Counts{Requests: 50000, ServerErrors: 2000}, VerdictErrorsRose},
		"a new route that works":            {Counts{Requests: 100, NotFound: 100}, Counts{Requests: 100}, VerdictHealthy},
		"a new route that fails":            {Counts{Requests: 100, NotFound: 100}, Counts{Requests: 100, ServerErrors: 100}, VerdictErrorsRose},
		"no earlier level, and no errors":   {Counts{}, Counts{Requests: 100}, VerdictHealthy},
		"no earlier level, and 5xx":         {Counts{}, Counts{Requests: 100, ServerErrors: 30}, VerdictErrorsRose},
		"no earlier level, and 404s":        {Counts{}, Counts{Requests: 100, NotFound: 100}, VerdictTooFewRequests},
		"an earlier level of two requests":  {Counts{Requests: 2}, Counts{Requests: 100, NotFound: 20}, VerdictTooFewRequests},
		"more errors than there were tries": {clean, Counts{Requests: 100, ServerErrors: math.MaxInt64, NotFound: math.MaxInt64}, VerdictErrorsRose},
	} {
		if got := usualCheck.Judge(tc.before, tc.after); got != tc.want {
			t.Errorf("%s: %s, want %s", name, got, tc.want)
		}
	}
	anything := Check{MinRequests: 1, MaxErrorIncrease: 100}
	if got := anything.Judge(clean, Counts{Requests: 1e6, ServerErrors: 1e6}); got != VerdictHealthy {
		t.Errorf("with any rise allowed: %s", got)
	}
}

func TestMoreErrorsNeverGiveAMilderVerdict(t *testing.T) {
	rank := map[Verdict]int{VerdictHealthy: 0, VerdictTooFewRequests: 1, VerdictErrorsRose: 2}
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string) Counts {
			c := Counts{Requests: rapid.Int64Range(1, 5000).Draw(t, name)}
			c.ServerErrors = rapid.Int64Range(0, c.Requests-1).Draw(t, "5xx")
			c.NotFound = rapid.Int64Range(0, c.Requests-1-c.ServerErrors).Draw(t, "404")
			return c
		}
		before, after := draw("before"), draw("after")
		for _, more := range []Counts{{ServerErrors: 1}, {NotFound: 1}, {TLSFailures: 1}} {
			if was, is := usualCheck.Judge(before, after), usualCheck.Judge(before, after.Plus(more)); rank[is] < rank[was] {
				t.Fatalf("%s became %s", was, is)
			}
		}
	})
}

// A site judges again and again during its soak, and any one alarm undoes a whole rollout.
func TestSteadyNoiseSeldomRaisesAnAlarm(t *testing.T) {
	const sites = 1000
	random := rand.New(rand.NewPCG(1, 2))
	more := func(c Counts, requests int) Counts {
		for range requests {
			if c.Requests++; random.Float64() < 0.1 {
				c.NotFound++
			}
		}
		return c
	}
	alarms := 0
	for range sites {
		before, after := more(Counts{}, 500), Counts{}
		for range 20 {
			if after = more(after, 25); usualCheck.Judge(before, after) == VerdictErrorsRose {
				alarms++
				break
			}
		}
	}
	if alarms > 1 {
		t.Errorf("%d of %d unchanged sites raised an alarm", alarms, sites)
	}
}

func TestSumsDoNotOverflow(t *testing.T) {
	most := Counts{Requests: math.MaxInt64}
	if sum := most.Plus(most); sum != most {
		t.Errorf("got %+v", sum)
	}
}
