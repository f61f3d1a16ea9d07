package routes

import "testing"

func TestExampleOf(t *testing.T) {
	for pattern, want := range map[string]string{
		`^/api(/|$)(.*)`:         "/api/",
		`^/v[0-9]+/users/[^/]+$`: "/v1/users/a",
		`^/(en|de)/.+\.html`:     "/en/a.html",
		`^/robots.txt`:           "/robots.txt",
		`^/id/\d{3}(/edit)?`:     "/id/111",
		`(?i)^/Docs`:             "/docs",
		`^/app/(?!admin)(.*)`:    "/app/",
	} {
		if got := exampleOf(pattern); got != want {
			t.Errorf("exampleOf(%q) = %q, want %q", pattern, got, want)
		}
	}
}
