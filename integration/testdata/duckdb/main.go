// This runs the SQL in its argument, in the same DuckDB as seqdav has.
package main

import (
	"database/sql"
	"log"
	"os"

	_ "github.com/duckdb/duckdb-go/v2"
)

func main() {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err == nil {
		_, err = db.Exec(os.Args[1])
	}
	if err != nil {
		log.Fatal(err)
	}
}
