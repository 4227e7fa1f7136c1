package integration

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/fs/storetest"
)

type event struct {
	at                     time.Time
	customer, client, cost int
}

// A modelLog is the events that one writer has logged.
type modelLog struct {
	name   string   // of its text
	copies []string // stored names
	events []event
	// missing is the digits and the line feed that its last row lacks.
	missing         string
	gone, retracted bool
}

func (l *modelLog) counted() []event {
	if l.retracted {
		return nil
	}
	events := slices.Clone(l.events)
	for i := 1; i < len(l.missing); i++ {
		events[len(events)-1].cost /= 10
	}
	return events
}

func logText(events []event) (text string) {
	for _, e := range events {
		text += fmt.Sprintf("%s\t%d\tc%d\t%d\n", e.at.Format(time.RFC3339), e.customer, e.client, e.cost)
	}
	return text
}

// newEvents come in any order, around the hour that repeats and the start of the next week.
func (h *history) newEvents() (events []event) {
	start := time.Date(2026, 10, 25, []int{0, 0, 21}[h.random.IntN(3)], 0, 0, 0, time.UTC)
	for range 1 + h.random.IntN(14) {
		events = append(events, event{start.Add(time.Duration(h.random.IntN(3*3600)) * time.Second), h.random.IntN(2), h.random.IntN(20), 1e6 + h.random.IntN(1e9)})
	}
	return events
}

func (h *history) send(method, name, body string, headers ...string) {
	if status, reply, err := h.server.try(method, name, body, headers...); err != nil || status >= 300 {
		h.Fatalf("%s %s: %d %s %v", method, name, status, reply, err)
	}
}

func (h *history) newName() string {
	h.names++
	return fmt.Sprintf("logs/web%d.log", h.names)
}

func (h *history) rotatedName(log *modelLog) string {
	h.names++
	stem, _, _ := strings.Cut(log.name, ".") // four numbers in a row would be a host's address
	return fmt.Sprint(stem, ".log.", h.names)
}

func (h *history) upload(name string) {
	h.logs = append(h.logs, &modelLog{name: name, events: h.newEvents()})
	h.send(http.MethodPut, name, logText(h.logs[len(h.logs)-1].events))
}

func (h *history) path(name string) string { return filepath.Join(h.root, name) }

// files returns the stored names of a log's text, the one that is served first.
func (h *history) files(log *modelLog) []string {
	return slices.DeleteFunc([]string{log.name, log.name + ".seq", log.name + ".gz"}, func(name string) bool {
		_, err := os.Stat(h.path(name))
		return err != nil
	})
}

func (h *history) isPlain(log *modelLog) bool { return slices.Equal(h.files(log), []string{log.name}) }

func (h *history) rename(log *modelLog, name string) {
	for _, file := range h.files(log) {
		h.send("MOVE", file, "", "Destination", h.server.url+"/"+name+strings.TrimPrefix(file, log.name))
	}
	log.name = name
}

func (h *history) remove(log *modelLog) {
	for _, file := range append(h.files(log), log.copies...) {
		h.send(http.MethodDelete, file, "")
	}
	log.gone, log.copies = true, nil
}

// An action is done to a log that is there, unless it returns false.
type action func(h *history, log *modelLog) bool

// always is for an action that fits any log.
func always(do func(*history, *modelLog)) action {
	return when(func(*history, *modelLog) bool { return true }, do)
}

func when(fits action, do func(*history, *modelLog)) action {
	return func(h *history, log *modelLog) bool {
		if !fits(h, log) {
			return false
		}
		do(h, log)
		return true
	}
}

// isSettled guards what would lose rows that no run has read.
func isSettled(h *history, _ *modelLog) bool { return h.settled }

var actions = map[string]action{
	"upload":       always(func(h *history, _ *modelLog) { h.upload(h.newName()) }),
	"upload again": always(func(h *history, log *modelLog) { h.send(http.MethodPut, log.name, logText(log.events)) }),
	"append": always(func(h *history, log *modelLog) {
		more := h.newEvents()
		log.events = append(log.events, more...)
		h.send(http.MethodPatch, log.name, logText(more), "X-Update-Range", "append")
	}),
	"cut line": when((*history).isPlain, func(h *history, log *modelLog) {
		more := h.newEvents()
		text := logText(more)
		log.events, log.missing = append(log.events, more...), text[len(text)-1-h.random.IntN(4):]
		appendFile(h, h.path(log.name), strings.TrimSuffix(text, log.missing))
	}),
	"move": when(func(_ *history, log *modelLog) bool { return log.copies == nil }, func(h *history, log *modelLog) { h.rename(log, h.newName()) }),
	"rotate": always(func(h *history, log *modelLog) {
		name := log.name
		h.rename(log, h.rotatedName(log))
		h.upload(name)
	}),
	"copy and truncate": when((*history).isPlain, func(h *history, log *modelLog) {
		name := log.name
		log.name = h.rotatedName(log)
		appendFile(h, h.path(log.name), logText(log.events))
		if h.random.IntN(2) == 0 {
			h.command(false, "run")
		}
		h.logs = append(h.logs, &modelLog{name: name, events: h.newEvents()})
		hole := strings.Repeat("\x00", h.random.IntN(2)*len(logText(log.events)))
		check(h, os.WriteFile(h.path(name), []byte(hole+logText(h.logs[len(h.logs)-1].events)), 0o600))
	}),
	"copy": always(func(h *history, log *modelLog) {
		log.copies = append(log.copies, h.rotatedName(log))
		appendFile(h, h.path(log.copies[len(log.copies)-1]), logText(log.events[:1+h.random.IntN(len(log.events))]))
	}),
	"stray copy": when(func(h *history, log *modelLog) bool { return h.settled && len(log.events) >= 10 }, func(h *history, log *modelLog) {
		h.stray = "logs/elsewhere/stray.log"
		h.send(http.MethodPut, h.stray, logText(log.events))
	}),
	"pack": when((*history).isPlain, func(h *history, log *modelLog) { output(h, seqdav(h, "pack", h.path(log.name))) }),
	"compress": when((*history).isPlain, func(h *history, log *modelLog) {
		h.send(http.MethodPut, log.name+".gz", storetest.Gzip(h, logText(log.events)))
		h.send(http.MethodDelete, log.name, "")
	}),
	"delete": when(isSettled, (*history).remove),
	"join": when(isSettled, func(h *history, log *modelLog) {
		joined := &modelLog{name: h.newName()}
		for _, other := range h.logs {
			if other == log || !other.gone && other.missing == "" && h.random.IntN(3) == 0 {
				joined.events = append(joined.events, other.events...)
				h.remove(other)
				other.retracted = true // its events are the new log's now
			}
		}
		h.logs = append(h.logs, joined)
		h.send(http.MethodPut, joined.name, logText(joined.events))
		h.command(false, "run")
	}),
	"retract": always(func(h *history, log *modelLog) {
		if log.gone, log.retracted = true, true; h.random.IntN(2) == 0 {
			h.command(true, "retract", log.name)
		}
		h.command(false, "retract", log.name)
	}),
	"edit": when(func(h *history, log *modelLog) bool { return h.settled && h.isPlain(log) && log.copies == nil }, func(h *history, log *modelLog) {
		log.events[0].cost++
		check(h, os.WriteFile(h.path(log.name), []byte(logText(log.events)), 0o600))
		h.command(false, "accept", log.name)
	}),
}

func (h *history) step() {
	for {
		log, names := h.logs[h.random.IntN(len(h.logs))], slices.Sorted(maps.Keys(actions))
		name := names[h.random.IntN(len(names))]
		switch {
		case log.retracted:
			name = "upload"
			h.upload(h.newName())
		case log.gone:
			name, log.gone = "restore", false
			h.send(http.MethodPut, log.name, logText(log.events))
		case log.missing != "":
			appendFile(h, h.path(log.name), log.missing)
			name, log.missing = "end line", ""
		case !actions[name](h, log):
			continue
		}
		h.Log(name, log.name)
		h.seen[name]++
		h.settled = false
		return
	}
}
