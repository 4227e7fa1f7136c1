package api

import (
	"net/http"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/server"
)

// A quarantined file has rows that do not count.
type quarantined struct {
	Source string `json:"source"`
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// listQuarantined has the files that the caller may read, since a reason can quote one.
func (a *api) listQuarantined(w http.ResponseWriter, r *http.Request) error {
	caller, files := auth.CallerOf(r.Context()), []quarantined{}
	for _, source := range a.aggregator.Spec().Sources {
		status, err := a.aggregator.SourceStatus(r.Context(), source)
		if err != nil {
			return err
		}
		for _, fault := range status.Faults {
			if server.MayReadFile(caller, fault.File) {
				files = append(files, quarantined{source.Name, fault.File, fault.Error()})
			}
		}
	}
	wanted, err := window(r, files)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, struct {
		Total int           `json:"total"`
		Files []quarantined `json:"files"`
	}{len(files), wanted})
}
