package main

import (
	"crypto/sha1"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/auth"
)

func newCertCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:     "cert HOST...",
		Short:   "Make a self-signed certificate for the names and addresses that clients will use",
		Example: "  seqdav cert reports.example.com reports 10.0.0.7",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, hosts []string) error {
			folder, err := filepath.Abs(dir)
			if err != nil {
				return err
			}
			files := auth.TLS{Cert: filepath.Join(folder, "seqdav.crt"), Key: filepath.Join(folder, "seqdav.key")}
			cert, err := files.SelfSign(hosts)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), certGuide, files.Cert, files.Key, sha1.Sum(cert.Raw), cert.NotAfter.Format(time.DateOnly), hosts[0])
			}
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "dir", ".", "the `DIR` for seqdav.crt and seqdav.key, which must not be in the share")
	return cmd
}

const certGuide = `The certificate is good until %[4]s. To use it, add this to the config:

  listen: 0.0.0.0:8443
  tls:
    cert: %[1]s
    key: %[2]s

To trust it on Windows, copy seqdav.crt there, but never the key. Open it to check that its
thumbprint is %[3]x, and run this as administrator:

  certutil -addstore Root seqdav.crt

Then map the drive:

  net use S: \\%[5]s@SSL@8443\DavWWWRoot /user:NAME
`
