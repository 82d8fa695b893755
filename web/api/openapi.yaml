openapi: 3.0.3
info:
  title: dejapanic
  version: "1"
  description: >-
    Groups Go crashes across versions, and links them to GitHub issues. Later releases add routes and
    fields, and remove none. A private project, and all in it, answers 404 to strangers.
  license: {name: Apache-2.0}
servers:
  - url: /api/v1
security:
  - bearer: []
  - {}

paths:
  /openapi.json:
    get:
      operationId: showDescription
      summary: This description
      responses:
        "200": {description: The description, content: {application/json: {schema: {type: object}}}}
        default: &problem {$ref: "#/components/responses/Problem"}

  /session:
    get:
      operationId: showSession
      summary: Who the token acts as; a stranger has an empty name
      responses:
        "200": &session {description: The session, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: *problem
    post:
      operationId: startSession
      summary: Use up the code of the administrator's one-time link, for a token and a new link
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [code], properties: {code: {type: string}}}}}
      responses:
        "201": *session
        default: *problem
    delete:
      operationId: endSession
      summary: End the sign-in that made this token; any other token stays valid
      responses:
        "204": {description: Ended}
        default: *problem

  /session/link:
    post:
      operationId: linkBrowser
      summary: A one-time link that signs in a browser as the administrator, until this token's own sign-in ends
      responses:
        "201": *session
        default: *problem

  /projects:
    get:
      operationId: listProjects
      summary: The projects that the caller may read
      parameters: &paging
        - &limit {$ref: "#/components/parameters/limit"}
        - &cursor {$ref: "#/components/parameters/cursor"}
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/Projects"}}}}
        default: *problem

  /projects/{owner}/{repo}:
    parameters: &project
      - &owner {$ref: "#/components/parameters/owner"}
      - &repo {$ref: "#/components/parameters/repo"}
    get:
      operationId: showProject
      summary: A project
      responses: &projectAnswer
        "200": {description: The project, content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}}
        default: *problem
    patch:
      operationId: editProject
      summary: Change a project's settings; the administrator's request creates a missing one
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string, description: Only the administrator renames. The old name keeps working.}
                public: {type: boolean}
                modules: &strings {type: array, items: {type: string}}
                helpers: *strings
                default_branch: {type: string}
      responses: *projectAnswer
    delete:
      operationId: deleteProject
      summary: Delete a project and all in it, for good
      responses: &deleted
        "204": {description: Deleted}
        default: *problem

  /projects/{owner}/{repo}/reports:
    parameters: *project
    post:
      operationId: submitReport
      summary: Store the crashes in a log; the administrator's post creates a missing project, private
      parameters: &labels
        - {name: version, in: query, schema: {type: string}, description: "Overrides the one in the log. It may name a component, as in billing@0.9.3."}
        - {name: inferred, in: query, schema: {type: boolean}, description: "The project is only a guess. If it is public and the sender can reach a private one, the report is refused with 409."}
        - {name: fits, in: query, explode: true, schema: {type: array, items: {type: string}}, description: "The releases that the lines fit, for a log that states no build."}
        - {name: commit, in: query, schema: {type: string}}
        - {name: branch, in: query, schema: {type: string}}
        - {name: default_branch, in: query, schema: {type: string}, description: "As the CI system has it. A trusted report sets it for a project that has none."}
        - {name: url, in: query, schema: {type: string}, description: The CI job.}
        - {name: failures, in: query, schema: {type: boolean}, description: "Also takes failed tests that have no stack, as kind failure."}
        - {name: label, in: query, explode: true, schema: {type: array, maxItems: 20, items: {type: string}}, description: "KEY=VALUE, such as environment=production."}
        - {name: at, in: query, schema: {type: string, format: date-time}, description: "Dates a trusted report's crashes whose own lines do not."}
        - {name: live, in: query, schema: {type: boolean}, description: "It is from a running service: no crash is no error and, if it is trusted, its key alone makes a repeat count once, and a storm may only count it."}
        - {name: repeats, in: query, schema: {type: integer, minimum: 0, maximum: 1000}, description: "A trusted, live report stands for so many more like it, which are counted under its key."}
        - {name: Idempotency-Key, in: header, schema: {type: string}, description: "A repeat with the same crashes and labels gets the first answer again."}
      requestBody: &log
        required: true
        description: The raw log, whatever the Content-Type, or a zip or tar of logs, perhaps gzipped. With no crash in it the answer is 422, unless it is live.
        content: {"*/*": {schema: {type: string, format: binary}}}
      responses:
        "201": &report {description: The report, content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}
        "200": {description: "It has no id: rules have dropped every crash, a storm has only counted it, or it is live and has no crash", content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}
        default: *problem

  /projects/{owner}/{repo}/strangers-reports:
    parameters: *project
    delete:
      operationId: deleteStrangersReports
      summary: Delete for good the reports that came without a token, such as a flood. Those from issues stay.
      parameters:
        - {name: since, in: query, required: true, schema: {type: string}, description: &since "A date, an RFC 3339 time, or an age such as 90m, 12h or 7d."}
      responses:
        "200":
          description: How many were deleted
          content: {application/json: {schema: {type: object, required: [reports], properties: {reports: {type: integer}}}}}
        default: *problem

  /projects/{owner}/{repo}/match:
    parameters: *project
    post:
      operationId: matchReport
      summary: Give the same answer, and store nothing
      parameters: *labels
      requestBody: *log
      responses: &reportAnswer
        "200": *report
        default: *problem

  /projects/{owner}/{repo}/clusters:
    parameters: *project
    get:
      operationId: listClusters
      summary: List or search a project's clusters
      parameters: &clusterFilters
        - {name: q, in: query, schema: {type: string}, description: "Starts of words in the title, messages, functions, files or tests, and versions; a frame, a message or a dump; a signature; or the number or address of an issue or cluster. Clusters with its line or its values come first."}
        - {name: partial, in: query, schema: {type: boolean}, description: "If no cluster has all the words of q, list those with the most."}
        - {name: first_version, in: query, schema: {type: string}, description: New in this version.}
        - {name: since, in: query, schema: {type: string}, description: *since}
        - {name: branch, in: query, schema: {type: string}, description: Seen on this branch.}
        - {name: assignee, in: query, schema: {type: string}, description: "A name, or me."}
        - &labelFilter {name: label, in: query, explode: true, schema: {type: array, maxItems: 20, items: {type: string}}, description: "KEY=VALUE, which a trusted crash has had. On a public project, only its team may ask for other keys than environment, service and region."}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/Kind"}}
        - {name: view, in: query, schema: {type: string, enum: [new, spikes, regressions, growing, quiet, unlinked, closed-but-happening, probably-fixed, duplicates]}}
        - {name: issue, in: query, schema: {type: integer}}
        - {name: function, in: query, schema: {type: string}, description: Any part of the name.}
        - {name: file, in: query, schema: {type: string}, description: Any part of the path.}
        - {name: test, in: query, schema: {type: string}, description: Any part of the name.}
        - {name: version, in: query, schema: {type: string}}
        - {name: sort, in: query, schema: {type: string, enum: [last_seen, first_seen, count]}}
        - *limit
        - *cursor
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/Clusters"}}}}
        default: *problem

  /projects/{owner}/{repo}/duplicates:
    parameters: *project
    get:
      operationId: listDuplicates
      summary: The clusters with several of the project's issues
      parameters: *paging
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/Duplicates"}}}}
        default: *problem

  /projects/{owner}/{repo}/import:
    parameters: *project
    get:
      operationId: showImport
      summary: How the import of the project's issues stands
      responses:
        "200": &import {description: The import, content: {application/json: {schema: {$ref: "#/components/schemas/Import"}}}}
        default: *problem
    post:
      operationId: startImport
      summary: Import the project's issues, or what has changed in them
      responses:
        "202": *import
        default: *problem

  /projects/{owner}/{repo}/tokens:
    parameters: *project
    get:
      operationId: listTokens
      summary: A project's submit tokens, without their values
      parameters: *paging
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/Tokens"}}}}
        default: *problem
    post:
      operationId: createToken
      summary: Make a token that can only submit and match, or only read
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, properties: {name: {type: string, default: ci}, read_only: {type: boolean}}}}}
      responses:
        "201": {description: "The token, with its value", content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}}
        default: *problem

  /projects/{owner}/{repo}/tokens/{id}:
    parameters: [*owner, *repo, &id {$ref: "#/components/parameters/id"}]
    delete:
      operationId: revokeToken
      summary: Revoke a token
      responses: *deleted

  /projects/{owner}/{repo}/source:
    parameters: *project
    get:
      operationId: showSource
      summary: Whether the project's repository is read, and how its mirror stands
      responses: &sourceAnswer
        "200": {description: The source, content: {application/json: {schema: {$ref: "#/components/schemas/Source"}}}}
        default: *problem
    put:
      operationId: setSource
      summary: Turn it on or off, and fetch it now
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [enabled]
              properties:
                enabled: {type: boolean}
                url: {type: string, description: "For the administrator: a git address or a local path. Empty for GitHub's."}
                public: {type: boolean, description: "For the administrator: let all the project's readers see the code at url."}
      responses: *sourceAnswer

  /projects/{owner}/{repo}/rules:
    parameters: *project
    get:
      operationId: listRules
      summary: A project's own rules, in the order in which they are tried
      parameters: *paging
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/Rules"}}}}
        default: *problem
    post:
      operationId: addRule
      summary: Add a rule, or preview it. Its conditions must all hold; each but kind and labels is a piece of text, in any letter case.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                kind: {type: string}
                plan: {type: string, description: "A preview's, to hold the rule to it."}
                message: {type: string}
                function: {type: string, description: Of any frame of the failing stack.}
                file: {type: string, description: Likewise.}
                test: {type: string}
                labels: &wantedLabels {type: object, maxProperties: 20, additionalProperties: {type: string}, description: Only trusted crashes that have each of these values.}
                action: &action {type: string, enum: [group, ignore, drop], default: group}
                cluster: {type: integer, description: "Where its crashes go. With none, the first starts one."}
                apply: {type: boolean, description: Also catch what is stored.}
                preview: {type: boolean, description: "Say what it would catch, and store nothing."}
      responses:
        "201": {description: The rule, content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}}
        "200": {description: The preview, content: {application/json: {schema: {$ref: "#/components/schemas/Preview"}}}}
        default: *problem

  /projects/{owner}/{repo}/rules/{id}:
    parameters: [*owner, *repo, *id]
    delete:
      operationId: deleteRule
      summary: End a rule. What it has caught stays where it is.
      responses: *deleted

  /projects/{owner}/{repo}/flaky:
    parameters: *project
    get:
      operationId: listFlaky
      summary: The hundred clusters whose tests most often passed on retry, by default in the last 30 days
      parameters:
        - {name: since, in: query, schema: {type: string}, description: *since}
      responses:
        "200": {description: The ranking, content: {application/json: {schema: {$ref: "#/components/schemas/FlakyList"}}}}
        default: *problem

  /projects/{owner}/{repo}/releases:
    parameters: *project
    get:
      operationId: listReleases
      summary: The versions and commits of trusted reports from the default branch, the latest to be first seen first
      parameters: *paging
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/Builds"}}}}
        default: *problem

  /projects/{owner}/{repo}/release:
    parameters: *project
    get:
      operationId: showRelease
      summary: What is new in a version, what came back in it, and what is gone
      parameters:
        - {name: version, in: query, required: true, schema: {type: string}}
      responses:
        "200": {description: The release, content: {application/json: {schema: {$ref: "#/components/schemas/Release"}}}}
        default: *problem

  /projects/{owner}/{repo}/alert:
    parameters: *project
    get:
      operationId: showAlert
      summary: The project's first destination, for the administrator
      responses: &alertAnswer
        "200": {description: The webhook, content: {application/json: {schema: {$ref: "#/components/schemas/Alert"}}}}
        default: *problem
    put:
      operationId: setAlert
      summary: Set it, or with an empty url delete it
      requestBody: &destinationFields
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [url]
              properties:
                url: {type: string}
                events: {type: array, items: {type: string, enum: [new, regression, recurrence, spike, unignored]}, description: At first new and regression.}
                branches: {type: array, items: {type: string}, description: "Names, or patterns like release/*. With none, every branch."}
                labels: *wantedLabels
                kind: {type: string, enum: [slack, discord, teams, mattermost, email, webhook], description: "By default what the url suggests or, for a new alert, webhook."}
                components: {type: array, items: {type: string}, description: "With none, every component."}
                owners: {type: array, items: {type: string}, description: "As CODEOWNERS names them. With none, anyone's."}
      responses: *alertAnswer

  /projects/{owner}/{repo}/destinations:
    parameters: *project
    get:
      operationId: listDestinations
      summary: Where the project's alerts go, for the administrator
      parameters: *paging
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/Destinations"}}}}
        default: *problem
    post:
      operationId: addDestination
      summary: Add a destination. For e-mail, the url is mailto and some addresses.
      requestBody: *destinationFields
      responses:
        "201": {description: The destination, content: {application/json: {schema: {$ref: "#/components/schemas/Destination"}}}}
        default: *problem

  /projects/{owner}/{repo}/destinations/{id}:
    parameters: [*owner, *repo, {$ref: "#/components/parameters/id"}]
    delete:
      operationId: deleteDestination
      summary: Delete a destination
      responses:
        "204": {description: Deleted}
        default: *problem

  /projects/{owner}/{repo}/destinations/{id}/test:
    parameters: [*owner, *repo, {$ref: "#/components/parameters/id"}]
    post:
      operationId: testDestination
      summary: Send a test message now
      responses:
        "200": {description: "The attempt, with its error if it failed", content: {application/json: {schema: {$ref: "#/components/schemas/Delivery"}}}}
        default: *problem

  /projects/{owner}/{repo}/members:
    parameters: *project
    get:
      operationId: listMembers
      summary: The people and groups of the OpenID Connect provider who have a role
      responses: &membersAnswer
        "200": {description: All of them, content: {application/json: {schema: {$ref: "#/components/schemas/Members"}}}}
        default: *problem
    put:
      operationId: setMembers
      summary: Replace them
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Members"}}}
      responses: *membersAnswer

  /clusters:
    get:
      operationId: listAllClusters
      summary: List or search the clusters of all projects that the caller may read
      parameters: *clusterFilters
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/Clusters"}}}}
        default: *problem

  /clusters/{id}/brief:
    parameters: [*id]
    get:
      operationId: showBrief
      summary: All that is known of a cluster, for an issue or a coding agent
      responses:
        "200": {description: The brief, content: {application/json: {schema: {type: object, required: [markdown], properties: {markdown: {type: string}}}}}}
        default: *problem

  /clusters/{id}:
    parameters: [*id]
    get:
      operationId: showCluster
      summary: A cluster or, if it was merged, its successor
      responses: &clusterAnswer
        "200": &cluster {description: The cluster, content: {application/json: {schema: {$ref: "#/components/schemas/FullCluster"}}}}
        default: *problem
    patch:
      operationId: editCluster
      summary: Resolve, ignore, reopen, rename or assign a cluster
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                status: {$ref: "#/components/schemas/Status"}
                fixed_in: {type: array, items: {type: string}, description: "One version for each release line, or one build such as 77d01ee."}
                fixed_in_next_build: {type: boolean, description: Every build that is first seen from now on has the fix.}
                ignore_until: {$ref: "#/components/schemas/IgnoreUntil"}
                assignee: {type: string}
                fix_commit: {type: string}
                title: {type: string, description: An empty one gives it back its own.}
      responses: *clusterAnswer

  /clusters/{id}/comments:
    parameters: [*id]
    get:
      operationId: listComments
      summary: A cluster's comments, newest first
      parameters: *paging
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/Comments"}}}}
        default: *problem
    post:
      operationId: addComment
      summary: Add a comment, which all who can read the project can see
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [text], properties: {text: {type: string}}}}}
      responses:
        "201": {description: The comment, content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}}
        default: *problem

  /clusters/{id}/comments/{comment}:
    parameters: [*id, {name: comment, in: path, required: true, schema: {type: integer}}]
    delete:
      operationId: deleteComment
      summary: Delete a comment
      responses: *deleted

  /clusters/{id}/reports:
    parameters: [*id]
    get:
      operationId: listClusterReports
      summary: A cluster's crashes, newest first, each as a report that holds it alone
      parameters: [*labelFilter, *limit, *cursor]
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/Reports"}}}}
        default: *problem

  /clusters/{id}/issues:
    parameters: [*id]
    post:
      operationId: linkIssue
      summary: Link an issue or pull request
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [url], properties: {url: {type: string, description: "An address, or 12 or acme/shop#12."}}}}}
      responses: &clusterCreated
        "201": *cluster
        default: *problem
    delete:
      operationId: unlinkIssue
      summary: Unlink one, also for later imports
      parameters:
        - {name: url, in: query, required: true, schema: {type: string}}
      responses: *clusterAnswer

  /clusters/{id}/file:
    parameters: [*id]
    post:
      operationId: fileIssue
      summary: File a GitHub issue about the cluster, and link it
      responses: *clusterCreated

  /clusters/{id}/merge:
    parameters: [*id]
    post:
      operationId: mergeCluster
      summary: Merge a cluster into another, and return that
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [into], properties: {into: {type: integer, format: int64}}}}}
      responses: *clusterAnswer

  /clusters/{id}/unmerge:
    parameters: [*id]
    post:
      operationId: unmergeCluster
      summary: Undo the merge of this cluster into another
      responses: *clusterAnswer

  /clusters/{id}/split:
    parameters: [*id]
    post:
      operationId: splitCluster
      summary: Move signatures or single crashes to a new cluster, and return that
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, properties: {signatures: *strings, crashes: *strings}}}}
      responses: *clusterCreated

  /reports/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: showReport
      summary: A report, as when it was posted
      responses: *reportAnswer
    delete:
      operationId: deleteReport
      summary: Delete a report for good
      responses: *deleted

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: "A project's token, a maintainer's GitHub token, or the administrator's."}

  parameters:
    owner: {name: owner, in: path, required: true, schema: {type: string}}
    repo: {name: repo, in: path, required: true, schema: {type: string}}
    id: {name: id, in: path, required: true, schema: {type: integer, format: int64}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
    cursor: {name: cursor, in: query, schema: {type: string}, description: The previous page's next.}

  responses:
    Problem:
      description: What went wrong. A 429 or 503 has Retry-After.
      content:
        application/problem+json:
          schema:
            type: object
            required: [title, status, detail]
            properties:
              type: &string {type: string}
              title: *string
              status: &integer {type: integer, format: int64}
              detail: *string

  schemas:
    Status: {type: string, enum: [open, resolved, ignored]}
    Kind: {type: string, enum: [panic, fatal, signal, race, timeout, deadlock, dump, trace, failure]}

    Frame:
      type: object
      nullable: true
      description: Null only as a site, when there is none.
      required: [func, file, line]
      properties: {func: *string, file: *string, line: *integer}

    Hang:
      type: object
      description: Explains a dump, a deadlock or a timeout. Only those who may read the source are told what that shows.
      required: [verdict, cause, summary, pile_ups, holders]
      properties:
        verdict: {type: string, enum: [stuck, unsure, nothing_stuck]}
        cause: {type: string, nullable: true, enum: [lock_not_released, lock_order, recursive_read_lock, holder_blocked, null]}
        summary: *string
        pile_ups:
          type: array
          description: The waits that are not idle, the largest first.
          items:
            type: object
            required: [count, wait, site]
            properties:
              count: *integer
              wait: {type: string, description: "Their state, such as chan send."}
              site: {$ref: "#/components/schemas/Frame"}
              minutes: {type: integer, description: The longest wait.}
              created_by: {$ref: "#/components/schemas/Frame"}
        holders:
          type: array
          items:
            type: object
            required: [func, file, line]
            properties:
              func: *string
              file: *string
              line: *integer
              goroutine: *integer
              lock: {type: string, description: "Left out, as is taken, if only an address suggests the holder."}
              taken: {$ref: "#/components/schemas/Frame"}

    Report:
      type: object
      required: [id, url, project, created_at, version, commit, branch, source_url, labels, redacted, warnings, crashes]
      properties:
        id: &nullable {type: string, nullable: true}
        url: *nullable
        project: *string
        public: {type: boolean, description: Anyone can read the project.}
        created_at: &time {type: string, format: date-time}
        version: *string
        commit: *string
        branch: *string
        source_url: *string
        labels: {type: object, additionalProperties: *string, description: Those that all its crashes have.}
        redacted: {type: array, items: *string, description: The kinds of secret that were taken out.}
        warnings: {type: array, items: *string, description: Each limit that cut something.}
        repeats: {type: integer, description: "In the answer to a post, how many more like it were counted."}
        crashes: {type: array, items: {$ref: "#/components/schemas/Crash"}}

    Crash:
      type: object
      required: [id, kind, message, site, signature, test, version, truncated, verdict, summary, reason, cluster, similar]
      properties:
        id: *nullable
        kind: {$ref: "#/components/schemas/Kind"}
        message: *string
        site: {$ref: "#/components/schemas/Frame"}
        signature: *string
        test: *string
        version: *string
        truncated: {type: boolean}
        probable_fix: {$ref: "#/components/schemas/ProbableFix"}
        verdict: {type: string, enum: [new, known, fixed, regression, recurred, incomplete, dropped]}
        summary: {type: string, description: The verdict in a sentence or two.}
        reason: {type: string, description: Why it was placed there.}
        cluster: {nullable: true, allOf: [{$ref: "#/components/schemas/Cluster"}]}
        similar: &similar {type: array, items: {$ref: "#/components/schemas/Similar"}}
        code: {type: string, description: "The line at fault, for those who may read the source."}
        matches: {type: string, description: "The releases that its lines fit, if it states no build."}
        package: {type: string, description: "Its test's import path."}
        hang: {$ref: "#/components/schemas/Hang"}
        log_file: {type: string, description: "The file of an archive that it was found in. On a public project, only the team sees a trusted report's."}
        fuzz_input: {type: string, description: "The file that a fuzz test wrote its failing input to."}
        rerun: {type: string, description: The command that runs that input again.}
        passed_on_retry: {type: boolean}
        at: *time
        labels: {type: object, additionalProperties: *string}

    Similar:
      type: object
      required: [cluster, score, reason]
      properties:
        cluster: {$ref: "#/components/schemas/Cluster"}
        score: {type: number, minimum: 0, maximum: 1}
        reason: *string

    Cluster:
      type: object
      required: [id, url, title, status, fixed_in, count, versions, issues]
      properties:
        id: *integer
        url: *string
        title: *string
        status: {$ref: "#/components/schemas/Status"}
        fixed_in: *strings
        count: *integer
        versions: {type: array, items: *string, description: "The highest hundred, in order."}
        issues: &issues {type: array, items: {$ref: "#/components/schemas/Issue"}}

    ListedCluster:
      allOf:
        - $ref: "#/components/schemas/Cluster"
        - type: object
          required: [project, kind, message, site, flag, fix_commit, first_seen, last_seen, mentions]
          properties:
            project: *string
            kind: {$ref: "#/components/schemas/Kind"}
            message: *string
            site: {$ref: "#/components/schemas/Frame"}
            flag: {type: string, nullable: true, enum: [regression, unconfirmed, recurred, null]}
            fix_commit: *nullable
            first_seen: *time
            last_seen: *time
            mentions: *issues
            first_version: *nullable
            probable_fix: {$ref: "#/components/schemas/ProbableFix"}
            fixed_in_next_build: {type: boolean}
            ignore_until: {$ref: "#/components/schemas/IgnoreUntil"}
            assignee: *nullable

    FullCluster:
      allOf:
        - $ref: "#/components/schemas/ListedCluster"
        - type: object
          required: [frames, signatures, similar, upstream, notes, labels, other_labels, sampled]
          properties:
            frames: {type: array, items: {$ref: "#/components/schemas/Frame"}}
            signatures: *strings
            similar: *similar
            upstream: &clusters {type: array, items: {$ref: "#/components/schemas/ListedCluster"}}
            notes: *strings
            history: {$ref: "#/components/schemas/History"}
            hang: {$ref: "#/components/schemas/Hang"}
            labels:
              type: array
              description: Its trusted crashes by label, the commonest value first.
              items:
                type: object
                required: [key, values, other]
                properties:
                  key: *string
                  values: {type: array, items: {type: object, required: [value, count], properties: {value: *string, count: *integer}}}
                  other: {type: integer, format: int64, description: The crashes whose value is not among values.}
            other_labels: {type: integer, format: int64, description: The crashes with a key that is past the cluster's limit.}
            sampled: {type: boolean, description: "Some of its crashes are counted and have no report, because of a storm or retention."}

    History:
      type: object
      description: What the repository says, for those who may read it.
      required: [last_change, suspects, perhaps_fixed_by, perhaps_fixed_in, fix_reason, fix_candidates, dependency, owners, note]
      properties:
        last_change: &maybeCommit {nullable: true, allOf: [{$ref: "#/components/schemas/Commit"}]}
        suspects: {type: array, items: {$ref: "#/components/schemas/Commit"}}
        perhaps_fixed_by: *maybeCommit
        perhaps_fixed_in: *nullable
        fix_reason: *nullable
        fix_candidates:
          type: array
          description: Up to three other commits worth a look, the best first.
          items:
            type: object
            required: [hash, author, subject, date, release, reason]
            properties: {hash: *string, author: *string, subject: *string, date: {type: string, format: date-time}, release: *nullable, reason: *string}
        dependency:
          type: object
          nullable: true
          description: The module inside which it crashed.
          required: [module, version, code, fixed_in, reason]
          properties: {module: *string, version: *nullable, code: *nullable, fixed_in: *nullable, reason: *nullable}
        owners: *strings
        note: *nullable

    ProbableFix:
      type: object
      description: What the repository's history suggests for an open cluster. The commit and the reason are for those who may read the code.
      required: [summary, release, commit, reason]
      properties:
        summary: *string
        release: *nullable
        commit: *maybeCommit
        reason: *nullable

    Commit:
      type: object
      required: [hash, author, subject, date]
      properties: {hash: *string, author: *string, subject: *string, date: {type: string, format: date-time}}

    Source:
      type: object
      required: [enabled, url, public, state, detail, fetched_at]
      properties:
        enabled: {type: boolean}
        chosen: {type: boolean, description: "False until a maintainer turns it on or off. Till then it is on if the server can read the repository."}
        url: *nullable
        public: {type: boolean}
        state: {type: string, enum: ["off", fetching, ready, failed]}
        detail: *nullable
        fetched_at: {type: string, format: date-time, nullable: true}

    Issue:
      type: object
      required: [url, repo, number, state, state_reason]
      properties:
        url: *string
        repo: *string
        number: *integer
        title: *string
        state: {type: string, nullable: true, description: Null until GitHub has been reached.}
        state_reason: *nullable

    Project:
      type: object
      required: [name, url, public, modules, modules_guessed, helpers, default_branch]
      properties:
        name: *string
        url: *string
        public: {type: boolean}
        modules: *strings
        modules_guessed: {type: boolean}
        helpers: *strings
        default_branch: *nullable

    Session:
      type: object
      required: [name]
      properties: {name: *string, token: *string, link: *string}

    Token:
      type: object
      required: [id, name, created_at]
      properties: {id: *integer, name: *string, created_at: *time, read_only: {type: boolean}, token: *string, dsn: *string}

    Alert:
      type: object
      required: [url, secret, last_error]
      properties: {url: *nullable, secret: *nullable, last_error: *nullable, refused: {type: boolean}, events: *strings, branches: *strings, labels: *wantedLabels}

    Destination:
      type: object
      required: [id, kind, url, secret, last_error, refused, events, branches, labels, components, owners, deliveries]
      properties:
        id: *integer
        kind: *string
        url: *nullable
        secret: *nullable
        last_error: *nullable
        refused: {type: boolean}
        events: *strings
        branches: *strings
        labels: *wantedLabels
        components: *strings
        owners: *strings
        deliveries: {type: array, items: {$ref: "#/components/schemas/Delivery"}}

    Destinations:
      type: object
      required: [items, next]
      properties: {items: {type: array, items: {$ref: "#/components/schemas/Destination"}}, next: *nullable}

    Delivery:
      type: object
      required: [at, summary, error]
      properties: {at: *time, summary: *string, error: *nullable}

    Members:
      type: object
      required: [items]
      properties:
        items:
          type: array
          items:
            type: object
            description: One of email, subject and group. An e-mail address counts only if the provider has verified it.
            required: [role]
            properties: {email: *string, subject: *string, group: *string, role: {type: string, enum: [reader, maintainer]}}
        next: *nullable

    IgnoreUntil:
      type: object
      nullable: true
      description: An ignore ends at whichever comes first.
      properties:
        date: {type: string, description: "A date or an RFC 3339 time; in a request also a span such as 7d."}
        count: {type: integer, description: So many more trusted crashes.}
        version: {type: string, description: A trusted crash from a newer version than this.}

    Comment:
      type: object
      required: [id, author, text, created_at]
      properties: {id: *integer, author: *string, text: *string, created_at: *time}

    Rule:
      type: object
      required: [id, kind, message, function, file, test, labels, action, cluster, caught, author, created_at]
      properties:
        {id: *integer, kind: *string, message: *string, function: *string, file: *string, test: *string, labels: *wantedLabels, action: *action,
         cluster: {type: integer, nullable: true}, caught: *integer, author: *string, created_at: *time}

    Preview:
      type: object
      required: [clusters, complete]
      properties:
        clusters:
          type: array
          items: {type: object, required: [cluster, crashes], properties: {cluster: {$ref: "#/components/schemas/Cluster"}, crashes: *integer}}
        complete: {type: boolean, description: False if there are older crashes than it has looked at.}
        notes: {type: array, items: {type: string}, description: What the rule would leave alone.}
        plan: {type: string, description: "Send it back with the rule, which then does just this, or is refused with 409."}

    FlakyList:
      type: object
      required: [items, next]
      properties:
        next: *nullable
        items:
          type: array
          items:
            type: object
            required: [cluster, passed_on_retry, tests]
            properties:
              cluster: {$ref: "#/components/schemas/ListedCluster"}
              passed_on_retry: {type: integer}
              tests:
                type: array
                items:
                  type: object
                  required: [package, test, count, last_seen]
                  properties: {package: *string, test: *string, count: {type: integer}, last_seen: *time}

    Build:
      type: object
      required: [version, first_seen]
      properties: {version: *string, first_seen: *time}

    Release:
      type: object
      required: [version, previous, new, back, gone, cut]
      properties: {version: *string, previous: *nullable, new: *clusters, back: *clusters, gone: *clusters, cut: {type: boolean}}

    Import:
      type: object
      required: [state, phase, detail, until, issues, comments, started_at, finished_at, unreadable]
      properties:
        state: {type: string, enum: [running, waiting, done, failed, none], description: It is none before the first import.}
        phase: *nullable
        detail: *nullable
        until: &maybeTime {type: string, format: date-time, nullable: true}
        issues: *integer
        comments: *integer
        started_at: *maybeTime
        finished_at: *maybeTime
        unreadable:
          type: array
          items: {type: object, required: [url, issue, reason], properties: {url: *string, issue: *integer, reason: *string}}

    Comments:
      type: object
      required: [items, next]
      properties: {items: {type: array, items: {$ref: "#/components/schemas/Comment"}}, next: *nullable}
    Rules:
      type: object
      required: [items, next]
      properties: {items: {type: array, items: {$ref: "#/components/schemas/Rule"}}, next: *nullable}
    Builds:
      type: object
      required: [items, next]
      properties: {items: {type: array, items: {$ref: "#/components/schemas/Build"}}, next: *nullable}
    Projects:
      type: object
      required: [items, next]
      properties: {items: {type: array, items: {$ref: "#/components/schemas/Project"}}, next: *nullable}
    Clusters:
      type: object
      required: [items, next]
      properties:
        items: *clusters
        next: *nullable
        missing: {type: array, items: {type: string}, description: The words of q that these clusters lack.}
    Reports:
      type: object
      required: [items, next]
      properties: {items: {type: array, items: {$ref: "#/components/schemas/Report"}}, next: *nullable}
    Tokens:
      type: object
      required: [items, next]
      properties: {items: {type: array, items: {$ref: "#/components/schemas/Token"}}, next: *nullable}
    Duplicates:
      type: object
      required: [items, next]
      properties:
        items:
          type: array
          items:
            type: object
            required: [cluster, issues]
            properties: {cluster: {$ref: "#/components/schemas/ListedCluster"}, issues: *issues}
        next: *nullable
