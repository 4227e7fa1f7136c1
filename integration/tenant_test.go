package integration

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A batch is for one customer and hour and always costs the same, so that a report shows any part of one.
const batchEvents, batchCost = 24, 1_000_000

// A tenant is a client of a soak. It has its own connection, and knows what its own files must hold.
type tenant struct {
	soak   *soak
	id     int
	random *rand.Rand
	http   *http.Client

	logs        []*promise
	note, label *promise // a file that is replaced, and a dead property of it
	reports     map[string]totals
	waits       []time.Duration // for each batch
}

// A promise is what the server has acknowledged. An empty value is one that is absent.
type promise struct {
	name       string
	isProperty bool
	value      string
	unanswered string // what a write that got no answer would have made it
}

var errExcused = errors.New("the request failed, as it may")

func newTenant(s *soak, id int) *tenant {
	note := fmt.Sprintf("notes/%d.txt", id)
	return &tenant{
		soak: s, id: id, random: rand.New(rand.NewPCG(uint64(id), 9)),
		http: &http.Client{Transport: &http.Transport{DisableCompression: true}},
		logs: []*promise{{name: tenantLog(id, 0)}}, note: &promise{name: note}, label: &promise{name: note, isProperty: true},
		reports: map[string]totals{},
	}
}

func tenantLog(id, number int) string { return fmt.Sprintf("logs/%d/%d.log", id, number) }

// work keeps to a timetable, so a slow answer does not lighten the load.
func (c *tenant) work(ctx context.Context, turns int) {
	next := time.Now().Add(time.Duration(c.random.Int64N(int64(c.soak.pace))))
	for turn := 0; turn < turns && ctx.Err() == nil; turn, next = turn+1, next.Add(c.soak.pace) {
		time.Sleep(time.Until(next))
		others := []func() error{c.readLog, c.readLog, c.readReport, c.readReport, c.list, c.replaceNote, c.setLabel}
		for _, act := range []func() error{c.sendBatch, others[c.random.IntN(len(others))]} {
			if err := act(); err != nil && !errors.Is(err, errExcused) {
				c.soak.Error(err)
				return
			}
		}
		c.soak.turns.Add(1)
	}
}

// request gives a status of 0 if there was no whole answer. Not found is no failure for a read.
func (c *tenant) request(method, name, body string, headers ...string) (status int, _ string, _ error) {
	server := c.soak.server.Load()
	req, err := http.NewRequest(method, server.url+"/"+name, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	for header := range slices.Chunk(headers, 2) {
		req.Header.Set(header[0], header[1])
	}
	var content []byte
	reply, err := c.http.Do(req)
	if err == nil {
		defer reply.Body.Close()
		if content, err = io.ReadAll(reply.Body); err == nil {
			status = reply.StatusCode
		}
	}
	switch {
	case status/100 == 2:
		return status, string(content), nil
	case status == http.StatusNotFound && body == "":
		return status, "", nil
	case status == 0 && (c.soak.isDown.Load() || c.soak.server.Load() != server):
		c.soak.unanswered.Add(1)
		return status, "", errExcused
	case c.soak.excused(method, status):
		c.soak.refused.Add(1)
		return status, "", errExcused
	}
	return status, "", errors.Join(fmt.Errorf("%s %s: %d %.300s", method, name, status, content), err)
}

// write sends a request that is to give p a value. One that is refused must change nothing.
func (c *tenant) write(p *promise, value, method, body string, headers ...string) error {
	status, _, err := c.request(method, p.name, body, headers...)
	if err == nil {
		p.value = value
	} else if status == 0 {
		p.unanswered = value
	}
	return err
}

var labelText = regexp.MustCompile(`label-\d+-x*`)

// verify also learns what became of a write that got no answer.
func (c *tenant) verify(p *promise) error {
	method := http.MethodGet
	if p.isProperty {
		method = "PROPFIND"
	}
	_, got, err := c.request(method, p.name, "", "Depth", "0")
	if err != nil {
		return err
	}
	if p.isProperty {
		got = labelText.FindString(got)
	}
	if got != p.value && (got != p.unanswered || got == "") {
		return fmt.Errorf("%s %s gives %d bytes, which are not the %d acknowledged or the %d unanswered", method, p.name, len(got), len(p.value), len(p.unanswered))
	}
	p.value, p.unanswered = got, ""
	return nil
}

func (c *tenant) verifyAll() (err error) {
	for _, p := range append([]*promise{c.note, c.label}, c.logs...) {
		err = errors.Join(err, c.verify(p))
	}
	return err
}

// resolve comes before a write, which has to know what it starts from.
func (c *tenant) resolve(p *promise) error {
	if p.unanswered == "" {
		return nil
	}
	return c.verify(p)
}

func (c *tenant) newBatch() string {
	var batch strings.Builder
	hour, customer, left := time.Date(2026, 3, 2, 22+c.random.IntN(4), 0, 0, 0, time.UTC), c.random.IntN(5), batchCost
	for i := range batchEvents {
		cost := c.random.IntN(batchCost / batchEvents)
		if i == batchEvents-1 {
			cost = left
		}
		left -= cost
		at := hour.Add(time.Duration(c.random.IntN(3600)) * time.Second)
		fmt.Fprintf(&batch, "%s\t%d\t%d\t%d\n", at.Format(time.RFC3339), customer, cost, c.random.IntN(1e9))
	}
	return batch.String()
}

// sendBatch mostly adds to the newest log, and at times to a new one or to an old one, which may be packed.
func (c *tenant) sendBatch() (err error) {
	log, batch := c.logs[len(c.logs)-1], c.newBatch()
	switch c.random.IntN(32) {
	case 0:
		log = &promise{name: tenantLog(c.id, len(c.logs))}
		c.logs = append(c.logs, log)
	case 1, 2:
		log = c.logs[c.random.IntN(len(c.logs))]
	}
	if err := c.resolve(log); err != nil {
		return err
	}
	began, text := time.Now(), log.value+batch
	if c.random.IntN(4) == 0 {
		err = c.write(log, text, http.MethodPut, text)
	} else {
		err = c.write(log, text, http.MethodPatch, batch, "X-Update-Range", "append")
	}
	if err == nil {
		c.waits = append(c.waits, time.Since(began))
		c.soak.events.Add(batchEvents)
	}
	return err
}

func (c *tenant) replaceNote() error {
	if err := c.resolve(c.note); err != nil {
		return err
	}
	text := strings.Repeat(fmt.Sprintln(c.random.Int()), 1+c.random.IntN(5000))
	return c.write(c.note, text, http.MethodPut, text)
}

func (c *tenant) setLabel() error {
	if err := c.resolve(c.label); err != nil || c.note.value == "" {
		return err
	}
	text := fmt.Sprintf("label-%d-%s", c.random.Int(), strings.Repeat("x", c.random.IntN(2000)))
	return c.write(c.label, text, "PROPPATCH", `<propertyupdate xmlns="DAV:"><set><prop><label xmlns="urn:test">`+text+`</label></prop></set></propertyupdate>`)
}

func (c *tenant) readLog() error { return c.verify(c.logs[c.random.IntN(len(c.logs))]) }

// list wants each log at its exact size, and no temporary name.
func (c *tenant) list() error {
	_, listing, err := c.request("PROPFIND", fmt.Sprintf("logs/%d/", c.id), "", "Depth", "1")
	if err != nil {
		return err
	}
	for _, log := range c.logs {
		_, entry, _ := strings.Cut(listing, log.name+"<")
		_, size, _ := strings.Cut(entry, "getcontentlength>")
		if log.value != "" && log.unanswered == "" && !strings.HasPrefix(size, fmt.Sprint(len(log.value), "<")) {
			return fmt.Errorf("%s has %d bytes, but is listed with %.12q", log.name, len(log.value), size)
		}
	}
	if strings.Contains(listing, ".seqdav-") {
		return fmt.Errorf("a temporary name is listed: %s", listing)
	}
	return nil
}

// readReport wants whole batches, and no fewer than the last time.
func (c *tenant) readReport() error {
	name := []string{"reports/hourly.txt", "reports/daily.txt"}[c.random.IntN(2)]
	_, text, err := c.request(http.MethodGet, name, "")
	if err != nil {
		return err
	}
	now, err := parseTotals(text)
	if err != nil {
		return err
	}
	for key, before := range c.reports[name] {
		if now[key][0] < before[0] {
			return fmt.Errorf("%s of %s has shrunk from %v to %v", key, name, before, now[key])
		}
	}
	c.reports[name] = now
	return nil
}
