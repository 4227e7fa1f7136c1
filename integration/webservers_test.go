//go:build linux

package integration

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// oddRequests are what browsers and scanners send. Each is logged once.
var oddRequests = []string{
	"GET /plain HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n",
	"GET /q?\"x\"=\\é HTTP/1.0\r\nUser-Agent: \"One\" \\ é\r\nReferer: ] \"GET\r\n\r\n",
	"HEAD /agent HTTP/1.0\r\nUser-Agent: \xff\t\\\r\nAuthorization: Basic YSBbYl0gImM6eA==\r\n\r\n",
	"\x16\x03\x01\x02\x00\x01\r\n\r\n",
	"GET /old\r\n\r\n",
	"GET /a b c HTTP/1.1\r\n\r\n",
	"GET /" + strings.Repeat("long", 5000) + " HTTP/1.0\r\n\r\n",
}

// webServers return the command of one that writes access.log and error.log in dir, in its usual formats.
var webServers = map[string]func(t *testing.T, dir, address string) *exec.Cmd{
	"nginx": func(t *testing.T, dir, address string) *exec.Cmd {
		appendFile(t, dir+"/conf", fmt.Sprintf(`daemon off; master_process off; pid %s/pid; events {} error_log %[1]s/error.log;
			http { access_log %[1]s/access.log; server { listen %s; root %[1]s/none; } }`, dir, address))
		return exec.Command(tool(t, "nginx"), "-e", "stderr", "-c", dir+"/conf")
	},
	"apache common": func(t *testing.T, dir, address string) *exec.Cmd {
		return apache(t, dir, address, "TransferLog access.log")
	},
	"apache combined": func(t *testing.T, dir, address string) *exec.Cmd {
		return apache(t, dir, address, `CustomLog access.log "%h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-Agent}i\""`)
	},
	"apache vhosts": func(t *testing.T, dir, address string) *exec.Cmd {
		return apache(t, dir, address, `CustomLog access.log "%v:%p %h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\" %D"`)
	},
}

func apache(t *testing.T, dir, address, logging string) *exec.Cmd {
	const modules = "/usr/lib/apache2/modules/"
	appendFile(t, dir+"/conf", fmt.Sprintf("ServerRoot %s\nServerName localhost\nListen %s\nPidFile pid\nErrorLog error.log\nUser #65534\nGroup #65534\nDocumentRoot %[1]s\n"+
		"LoadModule mpm_prefork_module %[3]smod_mpm_prefork.so\nLoadModule authz_core_module %[3]smod_authz_core.so\n%s\n", dir, address, modules, logging))
	return exec.Command(tool(t, "apache2"), "-X", "-f", dir+"/conf")
}

func sendRaw(t *testing.T, address, request string) {
	var conn net.Conn
	eventually(t, "the web server listens", func() bool {
		conn, _ = net.Dial("tcp", address) // an empty connection might be logged too
		return conn != nil
	})
	defer conn.Close()
	_, err := io.WriteString(conn, request)
	check(t, err)
	check(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, _ = io.Copy(io.Discard, conn) // it may hang up on junk
}

func TestLogsOfRealWebServersNeedNoEdit(t *testing.T) {
	for name, command := range webServers {
		t.Run(name, func(t *testing.T) {
			dir, address := t.TempDir(), local(freePort())
			log, cmd := filepath.Join(dir, "access.log"), command(t, dir, address)
			cmd.Env = append(os.Environ(), "TZ=<+0545>-5:45")
			daemon(t, filepath.Join(t.TempDir(), "said"), cmd)
			began := time.Now().UTC()
			for _, request := range oddRequests {
				sendRaw(t, address, request)
			}
			eventually(t, "all are logged", func() bool {
				text, _ := os.ReadFile(log)
				return strings.Count(string(text), "\n") == len(oddRequests)
			})
			ended := time.Now().UTC()

			config := configFile(t, "%s", output(t, seqdav(t, "init", log)))
			got := hourlyReport(t, config, dir)
			if want := fmt.Sprintf("period\tevents\n%s\t%d\n", began.Truncate(time.Hour).Format(time.DateTime), len(oddRequests)); got != want && began.Hour() == ended.Hour() {
				t.Errorf("got %q, want %q", got, want)
			}
			agent := map[bool]string{false: `"One" \ é`}[name == "apache common"]
			sql := fmt.Sprintf("select count(*) as n, count(distinct ip) as ips, max(ip) as ip, max(url) filter (url like '/q%%') as url, max(agent) filter (url like '/q%%') as agent "+
				"from logs where ts between '%s' and '%s'", began.Add(-time.Second).Format(time.DateTime), ended.Format(time.DateTime))
			if got := string(output(t, seqdav(t, "query", "--config", config, sql))); got != fmt.Sprintf("n\tips\tip\turl\tagent\n%d\t1\t127.0.0.1\t/q?\"x\"=\\é\t%s\n", len(oddRequests), agent) {
				text, _ := os.ReadFile(log)
				t.Errorf("got %q from\n%.2000s", got, text)
			}
		})
	}
}
