openapi: 3.0.3
info:
  title: seqdav
  version: "1"
  description: Files, datasets, jobs and queries. A period is on the clock of the configured zone, and any other time is in UTC.
servers:
  - url: /-/api/v1
security:
  - token: []
  - password: []
paths:
  /openapi.yaml:
    get:
      operationId: describe
      summary: This file
      responses:
        "200": {description: The description, content: {application/yaml: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Error"}
  /caller:
    get:
      operationId: getCaller
      summary: Who is asking, and what they may use
      responses:
        "200": {description: The caller, content: {application/json: {schema: {$ref: "#/components/schemas/Caller"}}}}
        default: {$ref: "#/components/responses/Error"}
  /files:
    get:
      operationId: getFile
      summary: A file with its format, or a folder with some of its entries. To read and write them, use GET and PUT on the share.
      parameters:
        - {name: path, in: query, schema: {type: string}, description: The default is the root.}
        - {name: match, in: query, schema: {type: string}, description: "Only entries with this in their name or their stored name, in any letter case"}
        - {name: sort, in: query, schema: {type: string, enum: [name, size, modified]}, description: "Folders come first, and then the largest or the newest."}
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {description: The file or folder, content: {application/json: {schema: {$ref: "#/components/schemas/File"}}}}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /rejects:
    get:
      operationId: listRejects
      summary: The logs that have bad rows
      parameters:
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Newest first
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [total, tables]
                properties:
                  total: {type: integer}
                  tables: {type: array, items: {$ref: "#/components/schemas/Rejects"}}
        default: {$ref: "#/components/responses/Error"}
  /quarantine:
    get:
      operationId: listQuarantined
      summary: The files whose rows do not all count, as the last run found them
      parameters:
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: By source and path
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [total, files]
                properties:
                  total: {type: integer}
                  files:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      required: [source, path, reason]
                      properties:
                        source: {type: string}
                        path: {type: string}
                        reason: {type: string, description: "The cause, and the command that settles it"}
        default: {$ref: "#/components/responses/Error"}
  /datasets:
    get:
      operationId: listDatasets
      summary: How each dataset and workbook stands, without its partitions
      responses:
        "200":
          description: The datasets, and then the workbooks
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [datasets]
                properties:
                  datasets: {type: array, items: {$ref: "#/components/schemas/Dataset"}}
        default: {$ref: "#/components/responses/Error"}
  /datasets/{name}:
    get:
      operationId: getDataset
      summary: One dataset or workbook, with its partitions
      parameters:
        - $ref: "#/components/parameters/dataset"
        - {name: day, in: query, schema: {type: string, format: date}, description: Only the partitions that begin on this day}
      responses:
        "200": {description: The dataset, content: {application/json: {schema: {$ref: "#/components/schemas/Dataset"}}}}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /datasets/{name}/days:
    get:
      operationId: listDays
      summary: A dataset's partitions, summed up by the day on which they begin
      parameters:
        - $ref: "#/components/parameters/dataset"
      responses:
        "200":
          description: Oldest first
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [days]
                properties:
                  days: {type: array, items: {$ref: "#/components/schemas/Day"}}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /datasets/{name}/revisions:
    get:
      operationId: listRevisions
      summary: The revisions of a partition that are kept
      parameters:
        - $ref: "#/components/parameters/dataset"
        - {name: period, in: query, required: true, schema: {type: string}, example: "2026-03-02 05:00:00"}
      responses:
        "200":
          description: Newest first
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [revisions]
                properties:
                  revisions: {type: array, items: {$ref: "#/components/schemas/Revision"}}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /jobs:
    get:
      operationId: listJobs
      summary: The last 1,000 jobs
      parameters:
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: Newest first
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [jobs]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: startJob
      summary: Refresh datasets, and all that they are built from
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                datasets: {type: array, items: {type: string}, description: Datasets or workbooks. The default is all.}
                from: {type: string, example: "2026-03-02", description: "With to, only the partitions that overlap this time, newest first"}
                to: {type: string, example: "2026-03-03", description: It is not included.}
                rebuild: {type: boolean, description: Build those partitions even if they are not stale.}
      responses:
        "202":
          description: The job is queued
          headers:
            Location: {required: true, schema: {type: string}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        "400": {$ref: "#/components/responses/Error"}
        "429": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}:
    get:
      operationId: getJob
      summary: One job
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /jobs/{id}/stop:
    post:
      operationId: stopJob
      summary: Stop a job, and wait for it to end. What it has published stays.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "404": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
  /query:
    post:
      operationId: query
      summary: Run one SELECT over the sources, datasets and lookups
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [sql]
              properties:
                sql: {type: string}
      responses:
        "200":
          description: The result. If it fails after it has begun, the connection is broken.
          headers:
            Seqdav-Warning: {schema: {type: string}, description: One for each of the warnings}
          content:
            application/json: {schema: {$ref: "#/components/schemas/Result"}}
            text/tab-separated-values: {schema: {type: string, description: "If Accept asks for it: a header line, and then the rows"}}
        "400": {$ref: "#/components/responses/Error"}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    password: {type: http, scheme: basic, description: Digest and Negotiate work too. A refused sign-in gets 401 and plain text.}
  parameters:
    dataset: {name: name, in: path, required: true, schema: {type: string}}
    offset: {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 1000, default: 1000}}
  responses:
    Job: {description: The job, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
    Error:
      description: The cause, and where it can the mend
      content:
        application/json:
          schema: {type: object, additionalProperties: false, required: [error], properties: {error: {type: string}}}
  schemas:
    Caller:
      type: object
      additionalProperties: false
      required: [name, datasets, may_run, may_run_all, tables]
      properties:
        name: {type: string, description: Empty where there is no sign-in}
        datasets: {type: array, items: {type: string}, description: The datasets and workbooks that they may know of}
        may_run: {type: array, items: {type: string}, description: Those that they may name in a job}
        may_run_all: {type: boolean, description: They may start a job that names none.}
        tables: {type: array, items: {type: string}, description: What they may query}
    File:
      type: object
      additionalProperties: false
      required: [path, folder, modified, size, may_read]
      properties:
        path: {type: string, description: "As the store spells it. The root is a dot."}
        folder: {type: boolean}
        modified: {type: string, format: date-time}
        size: {type: integer, format: int64, description: "What a download has, unless there is damage"}
        stored_size: {type: integer, format: int64, description: "What it takes in the store, if that is its own"}
        origin: {type: string, description: The stored file or the folder that a text view is made from}
        damage: {type: string, description: "Why it cannot be read, for a caller who may read it"}
        may_read: {type: boolean, description: "For a folder, all of it"}
        format:
          type: object
          description: For the file that was asked for
          additionalProperties: false
          required: [header]
          properties:
            separator: {type: string, description: "That of a report, or the one that a rule gives"}
            header: {type: boolean, description: "seqdav writes its first line, which names the fields. Any other file may have such a line of its own."}
        listing:
          type: object
          description: For the folder that was asked for. A stored file whose view is listed is only that view's origin.
          additionalProperties: false
          required: [may_add, total, entries]
          properties:
            may_add: {type: boolean, description: The caller may add some names in it or below it.}
            total: {type: integer, description: How many entries match}
            entries: {type: array, items: {$ref: "#/components/schemas/File"}}
    Rejects:
      type: object
      additionalProperties: false
      required: [source, log, path, modified]
      properties:
        source: {type: string}
        log: {type: string}
        path: {type: string, description: "The table of its bad rows: file, line and reason"}
        modified: {type: string, format: date-time}
    Day:
      type: object
      additionalProperties: false
      required: [day, rows, states]
      properties:
        day: {type: string, format: date}
        rows: {type: integer, format: int64}
        states: {type: object, additionalProperties: {type: integer}, description: How many partitions are in each state that any is in}
    Revision:
      type: object
      additionalProperties: false
      required: [revision, published, rows_read, rows]
      properties:
        revision: {type: integer}
        published: {type: string, format: date-time}
        rows_read: {type: integer, format: int64}
        rows: {type: integer, format: int64}
        copy_of: {type: integer, description: The revision that a rollback brought back}
        path: {type: string, description: "Its folder, if the caller may read that"}
    State: {type: string, enum: [fresh, stale, incomplete, outdated, frozen, failed, held]}
    Dataset:
      type: object
      additionalProperties: false
      required: [name, path, workbook, from, every, states]
      properties:
        name: {type: string}
        path: {type: string, description: Its folder in the share}
        workbook: {type: boolean}
        from: {type: array, items: {type: string}}
        every: {type: string, enum: [15m, hour, day, week, month, year]}
        states: {type: object, additionalProperties: {type: integer}, description: How many partitions are in each state}
        newest_period: {type: string, example: "2026-03-02 05:00:00"}
        published: {type: string, format: date-time, description: The date of its latest revision}
        complete_at: {type: string, format: date-time, description: The start of the last job that left no row waiting for it}
        deadline:
          type: object
          additionalProperties: false
          required: [seconds, missed]
          properties:
            seconds: {type: number}
            missed: {type: boolean}
            reason: {type: string}
        partitions: {type: array, items: {$ref: "#/components/schemas/Partition"}}
    Partition:
      type: object
      additionalProperties: false
      required: [period, path, state, rows]
      properties:
        period: {type: string}
        path: {type: string}
        state: {$ref: "#/components/schemas/State"}
        reason: {type: string}
        revision: {type: integer}
        published: {type: string, format: date-time}
        rows: {type: integer, format: int64}
    Job:
      type: object
      additionalProperties: false
      required: [id, scheduled, state, created, progress, rows_read, rows_rejected, partitions_written]
      properties:
        id: {type: string}
        scheduled: {type: boolean, description: The server started it by itself.}
        datasets: {type: array, items: {type: string}}
        from: {type: string}
        to: {type: string}
        rebuild: {type: boolean}
        state: {type: string, enum: [queued, running, succeeded, failed, stopped]}
        created: {type: string, format: date-time}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
        progress:
          type: object
          additionalProperties: false
          required: [step, done, total]
          properties:
            step: {type: string}
            done: {type: integer}
            total: {type: integer}
        rows_read: {type: integer, format: int64, description: "The good rows of its sources' logs, whether it parsed them or found them in the cache"}
        rows_rejected: {type: integer, format: int64, description: The bad rows of those logs}
        partitions_written: {type: integer}
        error: {type: string}
    Result:
      type: object
      additionalProperties: false
      required: [columns, warnings, rows]
      properties:
        columns:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name, type]
            properties:
              name: {type: string}
              type: {type: string, enum: [timestamp, date, text, int, float, decimal, bool]}
              places: {type: integer, description: Of a decimal that has over nine}
        warnings: {type: array, items: {type: string}, description: "Up to ten of the logs that are quarantined, and so not counted"}
        rows:
          type: array
          description: Each value is written as in a report, so that no digit is lost, but a text is exact. What comes before the rows, each row, and the end are on lines of their own.
          items: {type: array, items: {type: string, nullable: true}}
