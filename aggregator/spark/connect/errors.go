package connect

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/seqdav/seqdav/aggregator/engine"
)

func (s *Session) down(why string) error {
	return fmt.Errorf("the cluster is not available: sc://%s: %s", s.Host, why)
}

// sqlFault matches the messages of those classes of SQLSTATE that blame a query or its values, and not a missing path.
var sqlFault = regexp.MustCompile(`(?s)^(\[[A-Z_.]+\].*?)\s*SQLSTATE: (0A|2[12]|38|42[^K]|42K(0[^3]|[^0])|P0|XX)`)

func (s *Session) explain(ctx context.Context, failure *status.Status) error {
	switch failure.Code() {
	case codes.Unauthenticated, codes.PermissionDenied:
		return s.down("it refuses the token, or wants one")
	case codes.Internal, codes.Unknown:
	default:
		return s.down(failure.Message())
	}
	var said []string
	for _, text := range s.causes(ctx, failure) {
		if fault := sqlFault.FindStringSubmatch(text); fault != nil {
			return &engine.SQLError{Message: oneLine(fault[1])}
		}
		text, _, _ = strings.Cut(text, "\n\tat ") // a stack trace
		if text = oneLine(text); !slices.ContainsFunc(said, func(earlier string) bool { return strings.Contains(earlier, text) }) {
			said = append(said, text)
		}
	}
	return fmt.Errorf("the cluster failed: %.2000s", strings.Join(said, " "))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// causes returns the messages of an exception and of those that it wraps, since the first may say nothing.
func (s *Session) causes(ctx context.Context, failure *status.Status) []string {
	causes := []string{failure.Message()}
	for _, detail := range failure.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok && ctx.Value(explaining{}) == nil {
			_ = s.call(context.WithValue(ctx, explaining{}, true), "FetchErrorDetails", fmt.Sprintf("error_id: %q", info.GetMetadata()["errorId"]), func(response message) {
				for _, cause := range response.children("errors") {
					causes = append(causes, cause.get("message").String())
				}
			})
		}
	}
	return causes
}

// explaining marks the call that asks for causes, whose own are not asked for.
type explaining struct{}
