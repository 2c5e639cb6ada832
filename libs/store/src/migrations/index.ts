import { CreateSchema1798761600000 } from './1798761600000-create-schema.js';
import { AddTenantsAndOperations1798848000000 } from './1798848000000-add-tenants-and-operations.js';
import { AddFlowAndBacklog1798934400000 } from './1798934400000-add-flow-and-backlog.js';
import { KeepExchanges1798938000000 } from './1798938000000-keep-exchanges.js';
import { WatchSourceLogs1799000000000 } from './1799000000000-watch-source-logs.js';
import { KeyEveryTable1799000100000 } from './1799000100000-key-every-table.js';
import { KeepTokenMakers1799000200000 } from './1799000200000-keep-token-makers.js';
import { NoteAcceptHeader1799000300000 } from './1799000300000-note-accept-header.js';
import { CodeFailures1799000400000 } from './1799000400000-code-failures.js';
import { SplitAndPartition1799000500000 } from './1799000500000-split-and-partition.js';
import { DeferFanOuts1799000600000 } from './1799000600000-defer-fan-outs.js';
import { BoundTenantsRows1799000700000 } from './1799000700000-bound-tenants-rows.js';
import { KeepFloors1799000800000 } from './1799000800000-keep-floors.js';
import { KeepAnswers1799001100000 } from './1799001100000-keep-answers.js';
import { UndoDiscards1799001200000 } from './1799001200000-undo-discards.js';
import { KeepRecentResults1799001300000 } from './1799001300000-keep-recent-results.js';
import { KeepScripts1799001800000 } from './1799001800000-keep-scripts.js';
import { AddAudiences1799001400000 } from './1799001400000-add-audiences.js';
import { IndexTagsAndKeys1799001500000 } from './1799001500000-index-tags-and-keys.js';
import { ScheduleDeliveries1799001600000 } from './1799001600000-schedule-deliveries.js';
import { KeepTypesInternal1799001700000 } from './1799001700000-keep-types-internal.js';
import { AddVersions1799001900000 } from './1799001900000-add-versions.js';
import { WithholdRejections1799002000000 } from './1799002000000-withhold-rejections.js';
import { AddDestinations1799002100000 } from './1799002100000-add-destinations.js';
import { AddPulling1799002200000 } from './1799002200000-add-pulling.js';
import { AddSignIns1799002300000 } from './1799002300000-add-sign-ins.js';
import { NamePortalUsers1799002400000 } from './1799002400000-name-portal-users.js';
import { CountUsage1799002500000 } from './1799002500000-count-usage.js';
import { LimitTenants1799002600000 } from './1799002600000-limit-tenants.js';
import { NoteManagers1799002700000 } from './1799002700000-note-managers.js';
import { RecordSchemaVersions1799002900000 } from './1799002900000-record-schema-versions.js';

/** The baseline, which is applied in one transaction while Hookline is stopped. Later migrations go in online.ts. */
export const MIGRATIONS = [
  CreateSchema1798761600000,
  AddTenantsAndOperations1798848000000,
  AddFlowAndBacklog1798934400000,
  KeepExchanges1798938000000,
  WatchSourceLogs1799000000000,
  KeyEveryTable1799000100000,
  KeepTokenMakers1799000200000,
  NoteAcceptHeader1799000300000,
  CodeFailures1799000400000,
  SplitAndPartition1799000500000,
  DeferFanOuts1799000600000,
  BoundTenantsRows1799000700000,
  KeepFloors1799000800000,
  KeepAnswers1799001100000,
  UndoDiscards1799001200000,
  KeepRecentResults1799001300000,
  AddAudiences1799001400000,
  IndexTagsAndKeys1799001500000,
  ScheduleDeliveries1799001600000,
  KeepTypesInternal1799001700000,
  KeepScripts1799001800000,
  AddVersions1799001900000,
  WithholdRejections1799002000000,
  AddDestinations1799002100000,
  AddPulling1799002200000,
  AddSignIns1799002300000,
  NamePortalUsers1799002400000,
  CountUsage1799002500000,
  LimitTenants1799002600000,
  NoteManagers1799002700000,
  RecordSchemaVersions1799002900000,
];
