package table

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestReachCoversAChangeOfClocks(t *testing.T) {
	oslo, err := time.LoadLocation("Europe/Oslo")
	if err != nil {
		t.Fatal(err)
	}
	window := Window{Unique: Unique{[]string{"id"}, 20 * time.Minute}}
	for hour, want := range map[int]time.Duration{1: 30 * time.Minute, 3: 90 * time.Minute, 4: 30 * time.Minute} {
		period := grains[1].Period(time.Date(2026, 3, 29, hour, 0, 0, 0, time.UTC))
		if got := period.From.Sub(window.Reach(period, oslo).From); got != want {
			t.Errorf("at %d: got %v", hour, got)
		}
	}
	if changes := ClockChanges(Span{time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC), AllTime.To}, oslo); len(changes) != 200 {
		t.Errorf("a century has %d", len(changes))
	}
}
