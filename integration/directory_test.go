//go:build unix

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/fs/storetest"
)

// startLDAP returns the config for a directory in which carol is in finance, and dave in nothing.
func startLDAP(t *testing.T, scheme string) (config string, server *process) {
	dir, address := newCertificate(t), local(freePort())
	files := storetest.Local(t, dir)
	storetest.Put(t, files, "slapd.conf", strings.ReplaceAll(`include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/inetorgperson.schema
modulepath /usr/lib/ldap
moduleload back_mdb
pidfile DIR/pid
TLSCertificateFile DIR/seqdav.crt
TLSCertificateKeyFile DIR/seqdav.key
security tls=1
allow bind_anon_dn
database mdb
suffix o=test
directory DIR
access to attrs=userPassword by self write by anonymous auth
access to * by users read
`, "DIR", dir))
	entries := "dn: o=test\nobjectClass: organization\n\ndn: cn=Finance,o=test\nobjectClass: groupOfNames\nmember: cn=carol (x),o=test\n"
	for _, name := range []string{"search", "carol", "dave", "admin"} {
		entries += fmt.Sprintf("\ndn: cn=%s (x),o=test\nobjectClass: inetOrgPerson\nsn: x\nuid: %[1]s\nuserPassword: %[1]s-pass\n", name)
	}
	storetest.Put(t, files, "entries.ldif", entries)
	storetest.Put(t, files, "password", "search-pass\r\n")
	output(t, exec.Command(tool(t, "slapadd"), "-f", dir+"/slapd.conf", "-l", dir+"/entries.ldif"))
	server = daemon(t, dir+"/log", exec.Command(tool(t, "slapd"), "-f", dir+"/slapd.conf", "-h", scheme+"://"+address, "-d", "0"))
	server.url = scheme + "://" + address
	eventually(t, "slapd listens", func() bool { return listens(address) })
	t.Setenv("LDAPTLS_CACERT", dir+"/seqdav.crt")
	return fmt.Sprintf("ldap: {url: '%s', ca: %s/seqdav.crt, base: o=test, group_base: o=test, bind_dn: 'cn=search (x),o=test', bind_password_file: %[2]s/password}", server.url, dir), server
}

const financeWrites = "permissions: [{groups: [finance], path: /, allow: [read, write]}]"

func TestLDAP(t *testing.T) {
	for _, scheme := range []string{"ldap", "ldaps"} {
		config, directory := startLDAP(t, scheme)
		server := serveFor(t, t.TempDir(), fmt.Sprintf("auth: {%s, %s}", config, financeWrites), "read")
		url, local := server.url+"/none", server.user+":"+server.password
		for user, status := range map[string]int{
			`CORP\Carol:carol-pass`: 404, "dave:dave-pass": 403, local: 404,
			"carol:": 401, "carol:dave-pass": 401, "car*:carol-pass": 401, "carol :carol-pass": 401, "admin:admin-pass": 401,
		} {
			wantCurl(t, status, url, "-u", user)
		}
		wantCurl(t, 401, url, "--digest", "-u", local)
		if scheme == "ldap" {
			continue
		}
		output(t, exec.Command(tool(t, "ldappasswd"), "-x", "-H", directory.url, "-D", "cn=carol (x),o=test", "-w", "carol-pass", "-s", "new"))
		wantCurl(t, 401, url, "-u", "carol:carol-pass")
		wantCurl(t, 404, url, "-u", "carol:new")
		untrusting := serveFor(t, t.TempDir(), fmt.Sprintf("auth: {%s}", regexp.MustCompile(`ca: \S+`).ReplaceAllString(config, "")), "read")
		wantCurl(t, 503, untrusting.url+"/none", "-u", "carol:new")
		directory.kill()
		wantCurl(t, 503, url, "-u", "carol:new")
		wantCurl(t, 404, url, "-u", local)
	}
}

func TestKerberosSignIn(t *testing.T) {
	dir := t.TempDir()
	startKDC(t, dir, "addprinc -randkey HTTP/localhost", "addprinc -randkey other/localhost", "ktadd -k "+dir+"/http.keytab HTTP/localhost",
		"addprinc -pw pass carol", "addprinc -pw pass admin")
	config, _ := startLDAP(t, "ldaps")
	server := serveFor(t, t.TempDir(), fmt.Sprintf("auth: {kerberos: {keytab: %s/http.keytab}, %s, %s}", dir, config, financeWrites), "read")
	url := strings.Replace(server.url, "127.0.0.1", "localhost", 1)
	t.Setenv("KRB5CCNAME", "FILE:"+dir+"/tickets")
	wantCurl(t, 401, url+"/none", "--negotiate", "-u", ":")
	// A principal that has a local user's name does not have that user's own rights.
	for _, c := range []struct {
		principal string
		status    int
	}{{"admin", 403}, {"carol", 404}} {
		kinit := exec.Command(tool(t, "kinit"), c.principal)
		kinit.Stdin = strings.NewReader("pass\n")
		output(t, kinit)
		wantCurl(t, c.status, url+"/none", "--negotiate", "-u", ":")
	}
	wantCurl(t, 401, url+"/none", "--negotiate", "-u", ":", "--service-name", "other")

	wantCurl(t, 404, url+"/none", "--negotiate", "-u", ":", "-v", "--stderr", dir+"/trace")
	trace, err := os.ReadFile(dir + "/trace")
	check(t, err)
	wantCurl(t, 401, url+"/none", "-H", string(regexp.MustCompile(`Authorization: Negotiate \S+`).Find(trace)))
	wantDotnetUploads(t, url)
}
