package sql

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/directload/directload"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// The views keep OceanBase's columns. There is one tenant and one server.
var (
	loadStatColumns = viewColumns(`tenant_id# svr_ip svr_port# job_id# job_type table_name file_path table_column# file_column#
		batch_size# parallel# load_mode# load_time# estimated_remaining_time# total_bytes# read_bytes# parsed_bytes# parsed_rows#
		total_shuffle_task# total_insert_task# shuffle_rt_sum# insert_rt_sum# total_wait_secs#
		max_allowed_error_rows# detected_error_rows#
		coordinator_received_rows# coordinator_last_commit_segment_id# coordinator_status coordinator_trans_status
		store_processed_rows# store_last_commit_segment_id# store_status store_trans_status message`)
	longopsColumns = viewColumns(`SID# TRACE_ID OPNAME TARGET SVR_IP SVR_PORT#
		START_TIME@ ELAPSED_SECONDS# TIME_REMAINING# LAST_UPDATE_TIME@ MESSAGE`)

	tenantID, serverIP, serverPort = value.Of(1), datum("127.0.0.1"), value.Of(0)
)

// A job is a load that LOAD DATA or a query started.
type job struct{ directload.Job }

func (x *execution) jobs() (jobs []job) {
	for _, j := range x.engine.reader().Jobs() {
		if j.Table.Database.Mode == x.mode && j.Options.Notes[labelOperation] != "" {
			jobs = append(jobs, job{j})
		}
	}
	return jobs
}

func (j job) label(name string) value.Datum { return datumOrNull(j.Options.Notes[name]) }

// stage returns the figures of the named stage, which are zero until it starts.
func (j job) stage(name string) pipeline.StageStats {
	if i := slices.IndexFunc(j.Stats.Stages, func(s pipeline.StageStats) bool { return s.Name == name }); i >= 0 {
		return j.Stats.Stages[i]
	}
	return pipeline.StageStats{}
}

func (j job) updated() time.Time { return cmp.Or(j.Ended, time.Now()) }

func (j job) elapsedSeconds() value.Datum {
	return value.Of(int64(j.updated().Sub(j.Started).Seconds()))
}

// remainingSeconds divides the bytes still to be parsed by the rate so far. It is 0 if their number is not known.
func (j job) remainingSeconds() value.Datum {
	parsed := j.stage("decode").BytesIn
	if parsed == 0 || !j.Ended.IsZero() {
		return value.Of(0)
	}
	return value.Of(int64(j.Stats.Elapsed.Seconds() * float64(max(j.Stats.InputBytes-parsed, 0)) / float64(parsed)))
}

func (x *execution) loadStatRows(*partitionswap.Snapshot) (rows []row, _ error) {
	duplicateModes := map[table.OnDuplicate]int{table.Replace: 1, table.Ignore: 2}
	for _, j := range x.jobs() {
		path := "direct"
		if j.Options.Logged {
			path = "normal"
		}
		zero, state, sort := value.Of(0), datum(j.State), j.stage(stages.SortName)
		rows = append(rows, row{
			tenantID, serverIP, serverPort, j.label(labelTableID), datum(path), datum(j.Table.Table), j.label(labelFiles), j.label(labelColumns), j.label(labelFields),
			value.Of(j.Options.BatchRows), value.Of(j.Options.Workers), value.Of(duplicateModes[j.Options.OnDuplicate]), j.elapsedSeconds(), j.remainingSeconds(),
			value.Of(j.Stats.InputBytes), value.Of(j.stage("read").BytesOut), value.Of(j.stage("decode").BytesIn), value.Of(j.Stats.Read),
			zero, zero, zero, zero, zero,
			value.Of(j.Options.MaxErrors), value.Of(j.Stats.Rejected),
			value.Of(j.stage("route").RowsIn), zero, state, state,
			value.Of(sort.RowsIn), zero, state, state,
			datum(fmt.Sprintf("COMPACT_STAGE_LOAD_ROWS: %d, SPILLED_BYTES: %d, COMPACT_STAGE_MERGE_WRITE_ROWS: %d, MERGE_STAGE_WRITE_ROWS: %d",
				sort.RowsIn, j.Stats.SpilledBytes, sort.RowsOut, j.Stats.Stored)),
		})
	}
	return rows, nil
}

// taskStatuses are the steps of OceanBase's DDL task that go with each state of a load.
var taskStatuses = map[directload.JobState]string{
	directload.Waiting: "WAIT TRANS END", directload.Loading: "REPENDING", directload.Merging: "REPENDING",
	directload.Merged: "TAKE EFFECT", directload.Committed: "CLEAN ON SUCCESS", directload.Aborted: "CLEAN ON FAIL",
}

func (x *execution) longopsRows(*partitionswap.Snapshot) (rows []row, _ error) {
	clock := func(t time.Time) value.Datum { return datum(t.In(x.settings.spelling.Zone).Format(time.DateTime)) }
	for _, j := range x.jobs() {
		if j.Options.Logged {
			continue
		}
		rows = append(rows, row{
			j.label(labelSession), datum(j.TraceID.String()), j.label(labelOperation), datum(j.Table.String()), serverIP, serverPort,
			clock(j.Started), j.elapsedSeconds(), j.remainingSeconds(), clock(j.updated()),
			datum(fmt.Sprintf("TENANT_ID: %s, STATUS: %s, TABLE_ID: %s, BATCH_SIZE: %d, PARALLEL: %d, MAX_ALLOWED_ERROR_ROWS: %d, DETECTED_ERROR_ROWS: %d, PROCESSED_ROWS: %d, LOAD_STATUS: %s",
				tenantID, taskStatuses[j.State], j.label(labelTableID), j.Options.BatchRows, j.Options.Workers, j.Options.MaxErrors, j.Stats.Rejected, j.Stats.Read, j.State)),
		})
	}
	return rows, nil
}
