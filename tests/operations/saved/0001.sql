BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE alerts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project TEXT NOT NULL, 
	uid BLOB NOT NULL, 
	branch TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	occasion TEXT NOT NULL, 
	state TEXT NOT NULL, 
	held BOOLEAN NOT NULL, 
	cause TEXT, 
	examined TEXT NOT NULL, 
	told TEXT NOT NULL, 
	announced BOOLEAN NOT NULL, 
	opened_at DOUBLE NOT NULL, 
	changed_at DOUBLE NOT NULL, 
	CONSTRAINT uq_alerts_project_uid UNIQUE (project, uid)
);
INSERT INTO "alerts" VALUES(1,'default',X'169B62EAC33188BAF8BAFA8E1458F03B','','slower','0015001500150015001500150015001500150015','open',0,NULL,'open','open',1,1.79890724678699064249e+09,1.79890724678699064249e+09);
CREATE TABLE bisections (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project TEXT NOT NULL, 
	uid BLOB NOT NULL, 
	alert_id INTEGER, 
	state TEXT NOT NULL, 
	idempotency_key TEXT, 
	task JSON NOT NULL, 
	standing JSON NOT NULL, 
	created_at DOUBLE NOT NULL, 
	ended_at DOUBLE, 
	CONSTRAINT fk_bisections_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id), 
	CONSTRAINT uq_bisections_idempotency_key UNIQUE (idempotency_key), 
	CONSTRAINT uq_bisections_project_uid UNIQUE (project, uid)
);
INSERT INTO "bisections" VALUES(1,'kernels',X'1E1ABA4A94A083A08B9A06B3524C0FC6',NULL,'running',NULL,'{"job":{"project":"kernels","source":{"git":"/srv/code"},"benchmarks":[{"name":"gemm","command":["./gemm"]}]},"good":"c4aac9e9a9e06a4df819d8834188b77e8c0ee16a","bad":"eea46ddef0407f3f04a8ec19583db2a59e8ec9d5","budget_seconds":3600.0,"kind":null,"metric":null,"device_class":null,"levels":{},"is_whole":true}','{"case":null,"cause":null,"culprit":null,"ratio":null,"share":null,"remaining":[{"commit":"7e63101b77af9e2cf4b4d4669472d9704be64e7b","subject":"A change","author":"Test"},{"commit":"eea46ddef0407f3f04a8ec19583db2a59e8ec9d5","subject":"A change","author":"Test"}],"skipped":[],"summary":"Comparing the two ends."}',1.79890724890301227567e+09,NULL);
CREATE TABLE cases (
	id INTEGER NOT NULL, 
	digest BLOB NOT NULL, 
	benchmark TEXT NOT NULL, 
	params JSON NOT NULL, 
	implementation TEXT NOT NULL, 
	threads INTEGER NOT NULL, 
	CONSTRAINT pk_cases PRIMARY KEY (id), 
	CONSTRAINT uq_cases_digest UNIQUE (digest)
);
INSERT INTO "cases" VALUES(1,X'3EA893317FB7EC9425287559C6E4CE55','gemm','{}','default',1);
INSERT INTO "cases" VALUES(2,X'8162B4235B0E16202F4389C1E29A8915','scan','{"n":1099511627776,"layout":"\u884c"}','default',1);
INSERT INTO "cases" VALUES(3,X'956392C55B2B5768B7B3C9F04786E4C4','noop','{"seed":0}','halide',1);
INSERT INTO "cases" VALUES(4,X'419603EE31C8FE1ECA42AD64D1EE37DB','noop','{"seed":1}','halide',1);
INSERT INTO "cases" VALUES(5,X'E1A1051B4BED9A02A1DA1F591B0080D7','noop','{"seed":2}','halide',1);
CREATE TABLE changes (
	id INTEGER NOT NULL, 
	series_id INTEGER NOT NULL, 
	branch TEXT NOT NULL, 
	rule TEXT NOT NULL, 
	result_id INTEGER NOT NULL, 
	previous_id INTEGER NOT NULL, 
	good_id INTEGER, 
	bad_id INTEGER, 
	occasion TEXT NOT NULL, 
	window JSON NOT NULL, 
	"before" DOUBLE, 
	"after" DOUBLE, 
	worse BOOLEAN NOT NULL, 
	provisional BOOLEAN NOT NULL, 
	recovered BOOLEAN NOT NULL, 
	recent BOOLEAN NOT NULL, 
	points INTEGER NOT NULL, 
	judged_after DOUBLE, 
	judged_points INTEGER, 
	withdrawn BOOLEAN NOT NULL, 
	alert_id INTEGER, 
	CONSTRAINT pk_changes PRIMARY KEY (id), 
	CONSTRAINT fk_changes_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id), 
	CONSTRAINT fk_changes_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "changes" VALUES(1,1,'','step',16,15,15,16,'0015001500150015001500150015001500150015','["0015001500150015001500150015001500150015"]',0.0996217698069,0.20037284833,1,0,0,1,4,NULL,NULL,0,1);
CREATE TABLE classes (
	id INTEGER NOT NULL, 
	digest BLOB NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	engine TEXT, 
	simulated BOOLEAN NOT NULL, 
	CONSTRAINT pk_classes PRIMARY KEY (id), 
	CONSTRAINT uq_classes_digest UNIQUE (digest)
);
INSERT INTO "classes" VALUES(1,X'5FD72C5CDA5AAED5E1596673EA291A08','gpu: pocl','gpu','emulated',1);
INSERT INTO "classes" VALUES(2,X'A5948E9EC2A7865DA77340659D4684E3','dsp: default','dsp','model',1);
INSERT INTO "classes" VALUES(3,X'DE942F2D6AF1BBE5BECDD7D7DB2386CD','cpu: four cores','cpu','native',0);
INSERT INTO "classes" VALUES(4,X'1A18F537BCAC510C95FE1D5F49AF7EB3','box','cpu',NULL,0);
CREATE TABLE commits (
	project TEXT NOT NULL, 
	"commit" TEXT NOT NULL, 
	depth INTEGER, 
	time DOUBLE, 
	CONSTRAINT pk_commits PRIMARY KEY (project, "commit")
);
INSERT INTO "commits" VALUES('kernels','eea46ddef0407f3f04a8ec19583db2a59e8ec9d5',3,1798907247.0);
CREATE TABLE deeds (
	id INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	token TEXT NOT NULL, 
	method TEXT NOT NULL, 
	path TEXT NOT NULL, 
	address TEXT, 
	made TEXT, 
	status INTEGER NOT NULL, 
	CONSTRAINT pk_deeds PRIMARY KEY (id)
);
INSERT INTO "deeds" VALUES(1,1.79890724467599844929e+09,'admin','POST','/api/v1/targets','testclient','1',201);
INSERT INTO "deeds" VALUES(2,1.79890724474998712533e+09,'admin','POST','/api/v1/tokens','testclient','1',201);
INSERT INTO "deeds" VALUES(3,1.79890724486400794979e+09,'admin','POST','/api/v1/results','testclient','1',201);
INSERT INTO "deeds" VALUES(4,1.79890724492101812363e+09,'admin','POST','/api/v1/results','testclient','2',201);
INSERT INTO "deeds" VALUES(5,1.7989072450150027275e+09,'admin','POST','/api/v1/results','testclient','3',201);
INSERT INTO "deeds" VALUES(6,1.79890724506199502948e+09,'admin','POST','/api/v1/results','testclient','4',201);
INSERT INTO "deeds" VALUES(7,1.7989072451039984226e+09,'admin','POST','/api/v1/results','testclient','5',201);
INSERT INTO "deeds" VALUES(8,1.79890724514499616626e+09,'admin','POST','/api/v1/results','testclient','6',201);
INSERT INTO "deeds" VALUES(9,1.79890724521600747103e+09,'admin','POST','/api/v1/results','testclient','7',201);
INSERT INTO "deeds" VALUES(10,1.79890724527000045777e+09,'admin','POST','/api/v1/results','testclient','8',201);
INSERT INTO "deeds" VALUES(11,1.79890724532198166846e+09,'admin','POST','/api/v1/results','testclient','9',201);
INSERT INTO "deeds" VALUES(12,1.79890724535698437683e+09,'admin','POST','/api/v1/results','testclient','10',201);
INSERT INTO "deeds" VALUES(13,1.79890724539198732382e+09,'admin','POST','/api/v1/results','testclient','11',201);
INSERT INTO "deeds" VALUES(14,1.79890724542401289932e+09,'admin','POST','/api/v1/results','testclient','12',201);
INSERT INTO "deeds" VALUES(15,1.79890724547800564766e+09,'admin','POST','/api/v1/results','testclient','13',201);
INSERT INTO "deeds" VALUES(16,1.79890724552600383759e+09,'admin','POST','/api/v1/results','testclient','14',201);
INSERT INTO "deeds" VALUES(17,1.79890724558200836178e+09,'admin','POST','/api/v1/results','testclient','15',201);
INSERT INTO "deeds" VALUES(18,1.79890724570101785662e+09,'admin','POST','/api/v1/results','testclient','16',201);
INSERT INTO "deeds" VALUES(19,1.79890724576201152798e+09,'admin','POST','/api/v1/results','testclient','17',201);
INSERT INTO "deeds" VALUES(20,1.7989072458259820938e+09,'admin','POST','/api/v1/results','testclient','18',201);
INSERT INTO "deeds" VALUES(21,1.79890724589099884039e+09,'admin','POST','/api/v1/results','testclient','19',201);
INSERT INTO "deeds" VALUES(22,1.79890724722098565104e+09,'admin','PATCH','/api/v1/alerts/1','testclient',NULL,200);
INSERT INTO "deeds" VALUES(23,1.79890724725301122668e+09,'admin','POST','/api/v1/mutes','testclient',NULL,201);
INSERT INTO "deeds" VALUES(24,1.79890724729698610307e+09,'admin','POST','/api/v1/results','testclient','20',201);
INSERT INTO "deeds" VALUES(25,1.79890724741100668914e+09,'admin','POST','/api/v1/results/20/exclude','testclient','1',201);
INSERT INTO "deeds" VALUES(26,1.79890724782198810575e+09,'admin','POST','/api/v1/schedules','testclient','1',201);
INSERT INTO "deeds" VALUES(27,1.79890724812200665473e+09,'admin','POST','/api/v1/schedules/1/run','testclient','21',202);
INSERT INTO "deeds" VALUES(28,1.79890724834799623486e+09,'admin','POST','/api/v1/jobs','testclient','22',202);
INSERT INTO "deeds" VALUES(29,1.79890724917301678652e+09,'admin','POST','/api/v1/bisections','testclient','1',202);
INSERT INTO "deeds" VALUES(30,1.79890724925400614735e+09,'admin','POST','/api/v1/jobs','testclient','24',202);
INSERT INTO "deeds" VALUES(31,1.79890724933201813702e+09,'admin','POST','/api/v1/jobs','testclient','25',202);
INSERT INTO "deeds" VALUES(32,1.79890724938299369816e+09,'admin','POST','/api/v1/jobs/25/cancel','testclient',NULL,200);
CREATE TABLE demands (
	job_id INTEGER NOT NULL, 
	class_id INTEGER NOT NULL, 
	labels JSON, 
	CONSTRAINT pk_demands PRIMARY KEY (job_id, class_id), 
	CONSTRAINT fk_demands_class_id FOREIGN KEY(class_id) REFERENCES classes (id), 
	CONSTRAINT fk_demands_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "demands" VALUES(23,3,NULL);
INSERT INTO "demands" VALUES(24,3,NULL);
CREATE TABLE devices (
	id INTEGER NOT NULL, 
	node_id INTEGER NOT NULL, 
	class_id INTEGER NOT NULL, 
	slot INTEGER NOT NULL, 
	spec JSON NOT NULL, 
	drain BOOLEAN NOT NULL, 
	served BOOLEAN NOT NULL, 
	faults INTEGER NOT NULL, 
	fault TEXT, 
	quarantined_until DOUBLE, 
	CONSTRAINT pk_devices PRIMARY KEY (id), 
	CONSTRAINT fk_devices_class_id FOREIGN KEY(class_id) REFERENCES classes (id), 
	CONSTRAINT fk_devices_node_id FOREIGN KEY(node_id) REFERENCES nodes (id), 
	CONSTRAINT uq_devices_node_id_class_id_slot UNIQUE (node_id, class_id, slot)
);
INSERT INTO "devices" VALUES(1,1,3,0,'{"kind":"cpu","engine":"native","index":0,"name":"four cores","device_class":"cpu: four cores","simulated":false,"driver":"","cores":[0,1,2,3],"variables":{},"facts":{},"missing":[],"labels":{}}',0,1,0,NULL,NULL);
INSERT INTO "devices" VALUES(2,1,2,0,'{"kind":"dsp","engine":"model","index":0,"name":"default","device_class":"dsp: default","simulated":true,"driver":"","cores":[3],"variables":{},"facts":{},"missing":[],"labels":{}}',0,1,0,NULL,NULL);
INSERT INTO "devices" VALUES(3,1,1,0,'{"kind":"gpu","engine":"emulated","index":0,"name":"pocl","device_class":"gpu: pocl","simulated":true,"driver":"","cores":[0,1,2,3],"variables":{},"facts":{},"missing":[],"labels":{}}',0,1,0,NULL,NULL);
CREATE TABLE dispatcher (
	id INTEGER NOT NULL, 
	holder TEXT NOT NULL, 
	node_key TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	cluster JSON, 
	CONSTRAINT pk_dispatcher PRIMARY KEY (id), 
	CONSTRAINT ck_dispatcher_single CHECK (id = 1)
);
INSERT INTO "dispatcher" VALUES(1,'dispatcher','key',1.79890725359099125854e+09,NULL);
CREATE TABLE edits (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project TEXT NOT NULL, 
	uid BLOB NOT NULL, 
	kind TEXT NOT NULL, 
	series_id INTEGER, 
	into_id INTEGER, 
	result_id INTEGER, 
	reason TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	undone_at DOUBLE, 
	CONSTRAINT fk_edits_into_id FOREIGN KEY(into_id) REFERENCES series (id), 
	CONSTRAINT fk_edits_series_id FOREIGN KEY(series_id) REFERENCES series (id), 
	CONSTRAINT uq_edits_project_uid UNIQUE (project, uid)
);
INSERT INTO "edits" VALUES(1,'default',X'E2CC61916C2313FC7677B7988D22006C','exclude',NULL,NULL,20,'the fan had stopped',1.79890724740098857875e+09,NULL);
CREATE TABLE environments (
	id INTEGER NOT NULL, 
	digest BLOB NOT NULL, 
	facts JSON NOT NULL, 
	CONSTRAINT pk_environments PRIMARY KEY (id), 
	CONSTRAINT uq_environments_digest UNIQUE (digest)
);
INSERT INTO "environments" VALUES(1,X'AF39DD610803764889E3A3A1A67A0AE5','{}');
INSERT INTO "environments" VALUES(2,X'D0E238146F9A54C1CBFE5DED1672B27A','{"os":"Linux","measure":{"precision":0.01,"max_seconds":10,"rounds":null,"samples":null,"warmup_seconds":null}}');
INSERT INTO "environments" VALUES(3,X'0AFDCC8F6F2D5D873AA4CEAF46E310E7','{"measure":{"precision":0.01,"max_seconds":10,"rounds":null,"samples":null,"warmup_seconds":null}}');
CREATE TABLE firings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	schedule_id INTEGER NOT NULL, 
	slot DOUBLE NOT NULL, 
	state TEXT NOT NULL, 
	reason TEXT, 
	job_id INTEGER, 
	digested BOOLEAN NOT NULL, 
	CONSTRAINT fk_firings_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id), 
	CONSTRAINT uq_firings_schedule_id_slot UNIQUE (schedule_id, slot)
);
INSERT INTO "firings" VALUES(1,1,1.79890724786780691144e+09,'started',NULL,21,0);
CREATE TABLE jobs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project TEXT NOT NULL, 
	uid BLOB NOT NULL, 
	name TEXT, 
	state TEXT NOT NULL, 
	priority INTEGER NOT NULL, 
	request JSON, 
	checkouts JSON NOT NULL, 
	is_comparison BOOLEAN NOT NULL, 
	is_upload BOOLEAN NOT NULL, 
	routine TEXT, 
	audit_at DOUBLE, 
	schedule_id INTEGER, 
	deadline DOUBLE, 
	thinned BOOLEAN NOT NULL, 
	idempotency_key TEXT, 
	total INTEGER NOT NULL, 
	ok INTEGER NOT NULL, 
	wrong INTEGER NOT NULL, 
	failed INTEGER NOT NULL, 
	timeout INTEGER NOT NULL, 
	skipped INTEGER NOT NULL, 
	cancelled INTEGER NOT NULL, 
	wait_seconds DOUBLE NOT NULL, 
	waiting_since DOUBLE NOT NULL, 
	created_at DOUBLE NOT NULL, 
	started_at DOUBLE, 
	ended_at DOUBLE, 
	CONSTRAINT ck_jobs_counts CHECK (ok + wrong + failed + timeout + skipped + cancelled <= total), 
	CONSTRAINT uq_jobs_idempotency_key UNIQUE (idempotency_key), 
	CONSTRAINT uq_jobs_project_uid UNIQUE (project, uid)
);
INSERT INTO "jobs" VALUES(1,'default',X'71CD5D74BC20E22D63566D19E90B7390',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724478201270101e+09,1.79890724478201270101e+09,1.79890724478201270101e+09,1.79890724478201270101e+09);
INSERT INTO "jobs" VALUES(2,'default',X'35DF7DF533D51767CF252C268018ECA2',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724489699888226e+09,1.79890724489699888226e+09,1.79890724489699888226e+09,1.79890724489699888226e+09);
INSERT INTO "jobs" VALUES(3,'default',X'9A98AF5BD1FAFE9542143D18B4DA61DB',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724499701857566e+09,1.79890724499701857566e+09,1.79890724499701857566e+09,1.79890724499701857566e+09);
INSERT INTO "jobs" VALUES(4,'default',X'E04D3A3BAE99B9EA3F3B5A9256AA3E82',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724504598236085e+09,1.79890724504598236085e+09,1.79890724504598236085e+09,1.79890724504598236085e+09);
INSERT INTO "jobs" VALUES(5,'default',X'ABCC1DE869535A21874AEA69247FADC0',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724508702015875e+09,1.79890724508702015875e+09,1.79890724508702015875e+09,1.79890724508702015875e+09);
INSERT INTO "jobs" VALUES(6,'default',X'5702B00FC65A28D221CB695199684CCD',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724512399435039e+09,1.79890724512399435039e+09,1.79890724512399435039e+09,1.79890724512399435039e+09);
INSERT INTO "jobs" VALUES(7,'default',X'6CD049E2802410945E290EEE0E66005D',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724517098665236e+09,1.79890724517098665236e+09,1.79890724517098665236e+09,1.79890724517098665236e+09);
INSERT INTO "jobs" VALUES(8,'default',X'9C9EE46E0655EFCCB303A66AD6A14BC3',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724523998641964e+09,1.79890724523998641964e+09,1.79890724523998641964e+09,1.79890724523998641964e+09);
INSERT INTO "jobs" VALUES(9,'default',X'27BE2480C204562EFE864317AF2234B7',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724530600905417e+09,1.79890724530600905417e+09,1.79890724530600905417e+09,1.79890724530600905417e+09);
INSERT INTO "jobs" VALUES(10,'default',X'0044A70E1B6418BCE2BEFE93ECF05F22',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724534201765063e+09,1.79890724534201765063e+09,1.79890724534201765063e+09,1.79890724534201765063e+09);
INSERT INTO "jobs" VALUES(11,'default',X'220CF56515FDF70E2A87B7FAD60449ED',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724537400293345e+09,1.79890724537400293345e+09,1.79890724537400293345e+09,1.79890724537400293345e+09);
INSERT INTO "jobs" VALUES(12,'default',X'313644264EEEE42863C5CD1ECE2F0131',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724540699434275e+09,1.79890724540699434275e+09,1.79890724540699434275e+09,1.79890724540699434275e+09);
INSERT INTO "jobs" VALUES(13,'default',X'2A26BEA6D91DC86FA5E6DAB8EC006709',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724545398664473e+09,1.79890724545398664473e+09,1.79890724545398664473e+09,1.79890724545398664473e+09);
INSERT INTO "jobs" VALUES(14,'default',X'018D1DD9ACF8B62F4899DF66E8777735',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724550198459626e+09,1.79890724550198459626e+09,1.79890724550198459626e+09,1.79890724550198459626e+09);
INSERT INTO "jobs" VALUES(15,'default',X'F91D02AFD07A4B39C8052D1D0ECAAB35',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724555199432374e+09,1.79890724555199432374e+09,1.79890724555199432374e+09,1.79890724555199432374e+09);
INSERT INTO "jobs" VALUES(16,'default',X'F30751F826E1D14C68829A0F7CA02560',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724563801288602e+09,1.79890724563801288602e+09,1.79890724563801288602e+09,1.79890724563801288602e+09);
INSERT INTO "jobs" VALUES(17,'default',X'73B6529D9CEE814F8C07FDF6989A0148',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724573899793621e+09,1.79890724573899793621e+09,1.79890724573899793621e+09,1.79890724573899793621e+09);
INSERT INTO "jobs" VALUES(18,'default',X'FF04EDF90C778EEDA99FAC6F1594B51D',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724579999160769e+09,1.79890724579999160769e+09,1.79890724579999160769e+09,1.79890724579999160769e+09);
INSERT INTO "jobs" VALUES(19,'default',X'E99ACA812E857C13E1A1C0E8FE4F6F04',NULL,'finished',0,NULL,'[]',0,1,'upload ',NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724586500835423e+09,1.79890724586500835423e+09,1.79890724586500835423e+09,1.79890724586500835423e+09);
INSERT INTO "jobs" VALUES(20,'default',X'5103D4A16464870A98467312DF6DDD10',NULL,'finished',0,NULL,'[]',0,1,'upload ',1.79890724727501869198e+09,NULL,NULL,0,NULL,1,1,0,0,0,0,0,0.0,1.79890724727501869198e+09,1.79890724727501869198e+09,1.79890724727501869198e+09,1.79890724727501869198e+09);
INSERT INTO "jobs" VALUES(21,'kernels',X'619A15456EF30EDACA48C0D5E3DC273D','n','finished',0,'{"project":"kernels","name":"n","source":{"git":"/srv/code"},"benchmarks":[{"name":"noop"}]}','[{"side":null,"build":{"git":"/srv/code","commit":"eea46ddef0407f3f04a8ec19583db2a59e8ec9d5","snapshot":null,"folder":null,"accepted_at":null,"setup":null,"python":null,"env":{},"assets":[],"seconds":1800.0},"revision":{"commit":"eea46ddef0407f3f04a8ec19583db2a59e8ec9d5","branch":"main","time":"2027-01-02T16:27:27Z","dirty":false},"error":null,"history":""}]',0,0,'schedule 1',1.79890724805200099946e+09,1,NULL,0,NULL,1,1,0,0,0,0,0,43200.0,1.79890724819599533081e+09,1.79890724805200099946e+09,1.79890724816199827195e+09,1.798907248190000534e+09);
INSERT INTO "jobs" VALUES(22,'kernels',X'A9C4F4176C32B12E0A8020D01C767857',NULL,'finished',10,'{"project":"kernels","source":{"git":"/srv/code"},"baseline":"c4aac9e9a9e06a4df819d8834188b77e8c0ee16a","benchmarks":[{"name":"noop"}]}','[{"side":"base","build":{"git":"/srv/code","commit":"c4aac9e9a9e06a4df819d8834188b77e8c0ee16a","snapshot":null,"folder":null,"accepted_at":null,"setup":null,"python":null,"env":{},"assets":[],"seconds":1800.0},"revision":{"commit":"c4aac9e9a9e06a4df819d8834188b77e8c0ee16a","branch":"main","time":"2027-01-02T16:27:27Z","dirty":false},"error":null,"history":null},{"side":"head","build":{"git":"/srv/code","commit":"eea46ddef0407f3f04a8ec19583db2a59e8ec9d5","snapshot":null,"folder":null,"accepted_at":null,"setup":null,"python":null,"env":{},"assets":[],"seconds":1800.0},"revision":{"commit":"eea46ddef0407f3f04a8ec19583db2a59e8ec9d5","branch":"main","time":"2027-01-02T16:27:27Z","dirty":false},"error":null,"history":null}]',1,0,NULL,NULL,NULL,NULL,0,NULL,2,2,0,0,0,0,0,43200.0,1.79890724838899374003e+09,1.79890724832800030707e+09,1.79890724836099147798e+09,1.79890724838400483135e+09);
INSERT INTO "jobs" VALUES(23,'kernels',X'6044E6F44FC6E0D8F96A70A2CD05B44A','bisection 1: eea46ddef0 against c4aac9e9a9','queued',10,'{"project":"kernels","name":"bisection 1: eea46ddef0 against c4aac9e9a9","source":{"git":"/srv/code","revision":"eea46ddef0407f3f04a8ec19583db2a59e8ec9d5"},"baseline":"c4aac9e9a9e06a4df819d8834188b77e8c0ee16a","benchmarks":[{"name":"gemm","command":["./gemm"],"measure":{}}]}','[{"side":"base","build":{"git":"/srv/code","commit":"c4aac9e9a9e06a4df819d8834188b77e8c0ee16a","snapshot":null,"folder":null,"accepted_at":null,"setup":null,"python":null,"env":{},"assets":[],"seconds":1800.0},"revision":{"commit":"c4aac9e9a9e06a4df819d8834188b77e8c0ee16a","branch":"main","time":"2027-01-02T16:27:27Z","dirty":false},"error":null,"history":null},{"side":"head","build":{"git":"/srv/code","commit":"eea46ddef0407f3f04a8ec19583db2a59e8ec9d5","snapshot":null,"folder":null,"accepted_at":null,"setup":null,"python":null,"env":{},"assets":[],"seconds":1800.0},"revision":{"commit":"eea46ddef0407f3f04a8ec19583db2a59e8ec9d5","branch":"main","time":"2027-01-02T16:27:27Z","dirty":false},"error":null,"history":null}]',1,0,NULL,NULL,NULL,NULL,0,NULL,2,0,0,0,0,0,0,43200.0,1.79890724911500072486e+09,1.79890724911500072486e+09,NULL,NULL);
INSERT INTO "jobs" VALUES(24,'default',X'BA55E4A608F173A0A5CF882A6E43F0D4','under way','running',0,'{"name":"under way","benchmarks":[{"name":"noop","params":{"seed":[0,1,2]}}]}','[{"side":null,"build":{"git":null,"commit":null,"snapshot":null,"folder":null,"accepted_at":null,"setup":null,"python":null,"env":{},"assets":[],"seconds":1800.0},"revision":null,"error":null,"history":""}]',0,0,'job under way',1.79890724923401021956e+09,NULL,NULL,0,'a key',3,1,0,0,0,0,0,43200.0,1.79890724923401021956e+09,1.79890724923401021956e+09,1.79890724926398396497e+09,NULL);
CREATE TABLE judgements (
	job_id INTEGER NOT NULL, 
	pair INTEGER NOT NULL, 
	verdict TEXT NOT NULL, 
	ratio DOUBLE, 
	low DOUBLE, 
	high DOUBLE, 
	pairs INTEGER NOT NULL, 
	reason TEXT, 
	CONSTRAINT pk_judgements PRIMARY KEY (job_id, pair), 
	CONSTRAINT fk_judgements_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "judgements" VALUES(22,0,'slower',2.0,1.9,2.1,5,NULL);
CREATE TABLE leases (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	device_id INTEGER NOT NULL, 
	job_id INTEGER NOT NULL, 
	holder TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	CONSTRAINT fk_leases_device_id FOREIGN KEY(device_id) REFERENCES devices (id), 
	CONSTRAINT fk_leases_job_id FOREIGN KEY(job_id) REFERENCES jobs (id), 
	CONSTRAINT uq_leases_device_id UNIQUE (device_id)
);
INSERT INTO "leases" VALUES(3,1,24,'dispatcher',1.79890726426000094415e+09);
CREATE TABLE measurements (
	result_id INTEGER NOT NULL, 
	series_id INTEGER NOT NULL, 
	value DOUBLE NOT NULL, 
	low DOUBLE, 
	high DOUBLE, 
	best DOUBLE NOT NULL, 
	best_index INTEGER NOT NULL, 
	worst DOUBLE NOT NULL, 
	worst_index INTEGER NOT NULL, 
	samples BLOB NOT NULL, 
	CONSTRAINT pk_measurements PRIMARY KEY (result_id, series_id), 
	CONSTRAINT fk_measurements_result_id FOREIGN KEY(result_id) REFERENCES results (id), 
	CONSTRAINT fk_measurements_series_id FOREIGN KEY(series_id) REFERENCES series (id)
)
 WITHOUT ROWID

;
INSERT INTO "measurements" VALUES(1,1,9.96476655296663349492e-02,NULL,NULL,9.96476655296663349492e-02,0,9.96476655296663349492e-02,0,X'0100000001000000129A92688282B93F');
INSERT INTO "measurements" VALUES(2,1,9.93016983478490072867e-02,NULL,NULL,9.93016983478490072867e-02,0,9.93016983478490072867e-02,0,X'0100000001000000635DD70AD66BB93F');
INSERT INTO "measurements" VALUES(3,1,1.00301868946079716926e-01,NULL,NULL,1.00301868946079716926e-01,0,1.00301868946079716926e-01,0,X'01000000010000000FE1D91E62ADB93F');
INSERT INTO "measurements" VALUES(4,1,0.0991448725733351,NULL,NULL,0.0991448725733351,0,0.0991448725733351,0,X'010000000100000074C044F18E61B93F');
INSERT INTO "measurements" VALUES(5,1,1.00071764008613381391e-01,NULL,NULL,1.00071764008613381391e-01,0,1.00071764008613381391e-01,0,X'0100000001000000B786AB994D9EB93F');
INSERT INTO "measurements" VALUES(6,1,9.97313778338251855082e-02,NULL,NULL,9.97313778338251855082e-02,0,9.97313778338251855082e-02,0,X'010000000100000094692EDEFE87B93F');
INSERT INTO "measurements" VALUES(7,1,9.9115997849549414278e-02,NULL,NULL,9.9115997849549414278e-02,0,9.9115997849549414278e-02,0,X'01000000010000005A334681AA5FB93F');
INSERT INTO "measurements" VALUES(8,1,1.00014871466378843511e-01,NULL,NULL,1.00014871466378843511e-01,0,1.00014871466378843511e-01,0,X'01000000010000003DCE0F1A939AB93F');
INSERT INTO "measurements" VALUES(9,1,9.90749913168839646537e-02,NULL,NULL,9.90749913168839646537e-02,0,9.90749913168839646537e-02,0,X'01000000010000005CB88E87FA5CB93F');
INSERT INTO "measurements" VALUES(10,1,9.98672913673247786281e-02,NULL,NULL,9.98672913673247786281e-02,0,9.98672913673247786281e-02,0,X'01000000010000000ADE5C1EE790B93F');
INSERT INTO "measurements" VALUES(11,1,9.91397108471492455317e-02,NULL,NULL,9.91397108471492455317e-02,0,9.91397108471492455317e-02,0,X'010000000100000081CAD2573861B93F');
INSERT INTO "measurements" VALUES(12,1,9.91814260266877384397e-02,NULL,NULL,9.91814260266877384397e-02,0,9.91814260266877384397e-02,0,X'010000000100000095BF2735F463B93F');
INSERT INTO "measurements" VALUES(13,1,9.98490383782850293714e-02,NULL,NULL,9.98490383782850293714e-02,0,9.98490383782850293714e-02,0,X'01000000010000002D2D5FE2B48FB93F');
INSERT INTO "measurements" VALUES(14,1,1.00653704249344083665e-01,NULL,NULL,1.00653704249344083665e-01,0,1.00653704249344083665e-01,0,X'010000000100000062E1F8EF70C4B93F');
INSERT INTO "measurements" VALUES(15,1,0.0992476039222993,NULL,NULL,0.0992476039222993,0,0.0992476039222993,0,X'01000000010000009B790D7D4A68B93F');
INSERT INTO "measurements" VALUES(16,1,1.98892955858428061022e-01,NULL,NULL,1.98892955858428061022e-01,0,1.98892955858428061022e-01,0,X'0100000001000000498A680A5375C93F');
INSERT INTO "measurements" VALUES(17,1,2.00509732889622371843e-01,NULL,NULL,2.00509732889622371843e-01,0,2.00509732889622371843e-01,0,X'01000000010000002833A58C4DAAC93F');
INSERT INTO "measurements" VALUES(18,1,2.01790835769828036383e-01,NULL,NULL,2.01790835769828036383e-01,0,2.01790835769828036383e-01,0,X'010000000100000014C8213848D4C93F');
INSERT INTO "measurements" VALUES(19,1,0.20030841179447,NULL,NULL,0.20030841179447,0,0.20030841179447,0,X'010000000100000078AEE2BEB4A3C93F');
INSERT INTO "measurements" VALUES(20,2,1.0e-09,NULL,NULL,1.0e-09,0,1.0e-09,0,X'010000000100000095D626E80B2E113E');
INSERT INTO "measurements" VALUES(21,3,0.1,NULL,NULL,0.1,0,0.2,1,X'0200000002000000010000009A9999999999B93F9A9999999999C93F9A9999999999B93F');
INSERT INTO "measurements" VALUES(22,3,1.0,NULL,NULL,1.0,0,2.0,1,X'020000000200000001000000000000000000F03F0000000000000040000000000000F03F');
INSERT INTO "measurements" VALUES(23,3,1.0,NULL,NULL,1.0,0,2.0,1,X'020000000200000001000000000000000000F03F0000000000000040000000000000F03F');
INSERT INTO "measurements" VALUES(24,4,1.0,NULL,NULL,1.0,0,2.0,1,X'020000000200000001000000000000000000F03F0000000000000040000000000000F03F');
CREATE TABLE mutes (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project TEXT NOT NULL, 
	uid BLOB NOT NULL, 
	alert_id INTEGER, 
	benchmark TEXT, 
	metric TEXT, 
	rule TEXT, 
	reason TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	CONSTRAINT fk_mutes_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id), 
	CONSTRAINT uq_mutes_project_uid UNIQUE (project, uid)
);
INSERT INTO "mutes" VALUES(1,'default',X'2E3BA224D5F9CF6F5CBD666DD66B33A9',NULL,'other',NULL,NULL,'moving',1.79899364722671294214e+09);
CREATE TABLE nodes (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	name TEXT NOT NULL, 
	gaps JSON NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	CONSTRAINT pk_nodes PRIMARY KEY (id), 
	CONSTRAINT uq_nodes_key UNIQUE ("key")
);
INSERT INTO "nodes" VALUES(1,'key','laptop','[{"kind":"gpu","engine":"cuda","reason":"no driver","cure":"install one","name":null}]',1.79890724355401706692e+09);
CREATE TABLE notes (
	id INTEGER NOT NULL, 
	project TEXT NOT NULL, 
	uid BLOB NOT NULL, 
	alert_id INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	automatic BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	CONSTRAINT pk_notes PRIMARY KEY (id), 
	CONSTRAINT fk_notes_alert_id FOREIGN KEY(alert_id) REFERENCES alerts (id), 
	CONSTRAINT uq_notes_project_uid UNIQUE (project, uid)
);
INSERT INTO "notes" VALUES(1,'default',X'F446C6AA4BF42649A60409C634C59138',1,'naïve ''tiling'',
"again"	\N',0,1.79890724718900012974e+09);
CREATE TABLE notices (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	target_id INTEGER NOT NULL, 
	message JSON NOT NULL, 
	attempts INTEGER NOT NULL, 
	next_at DOUBLE, 
	error TEXT, 
	created_at DOUBLE NOT NULL, 
	CONSTRAINT fk_notices_target_id FOREIGN KEY(target_id) REFERENCES targets (id)
);
INSERT INTO "notices" VALUES(1,1,'{"id":"7553c761fe354f67aae8906674b0e53b","event":"alert","project":"default","title":"[default] Alert 1 is open: gemm (cpu): time went from 99.62 ms to 200.4 ms (2.01x)","text":"Commits: 0014001400..0015001500\nPhase: time\nRule: step\nSee: benchyard alerts 1","data":{"alerts":[{"id":1,"project":"default","branch":null,"kind":"slower","state":"open","rule":"step","title":"gemm (cpu): time went from 99.62 ms to 200.4 ms (2.01x)","ratio":2.0113359631974914,"phase":"time","good":{"commit":"0014001400140014001400140014001400140014","branch":"main","time":"2026-01-15T00:00:00Z","dirty":false},"bad":{"commit":"0015001500150015001500150015001500150015","branch":"main","time":"2026-01-16T00:00:00Z","dirty":false},"environment":{},"series":1,"changes":[{"series":{"id":1,"project":"default","benchmark":"gemm","params":{},"implementation":"default","threads":1,"device":{"id":null,"node":null,"name":null,"kind":"cpu","class":"box","engine":null,"simulated":false,"state":null,"labels":{},"fault":null,"quarantined_until":null},"cache":"warm","metric":"time","unit":"s","better":"lower","estimated":false,"joined_to":null,"branches":[]},"change":{"series":1,"rule":"step","result":16,"measured_at":"2027-01-02T16:27:25.638000Z","revision":{"commit":"0015001500150015001500150015001500150015","branch":"main","time":"2026-01-16T00:00:00Z","dirty":false},"previous":15,"previous_revision":{"commit":"0014001400140014001400140014001400140014","branch":"main","time":"2026-01-15T00:00:00Z","dirty":false},"before":0.0996217698069,"after":0.20037284833,"ratio":2.0113359631974914,"worse":true,"provisional":false,"recovered":false,"environment":{},"alert":1}}],"cause":null,"culprit":null,"bisection":null,"muted":null,"notes":[],"opened_at":"2027-01-02T16:27:26.786991Z","changed_at":"2027-01-02T16:27:26.786991Z"}]}}',0,1.79890724696498203278e+09,NULL,1.79890724696498203278e+09);
CREATE TABLE probes (
	bisection_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	job_id INTEGER NOT NULL, 
	question JSON NOT NULL, 
	evidence JSON, 
	CONSTRAINT pk_probes PRIMARY KEY (bisection_id, number), 
	CONSTRAINT fk_probes_bisection_id FOREIGN KEY(bisection_id) REFERENCES bisections (id), 
	CONSTRAINT fk_probes_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "probes" VALUES(1,0,23,'{"purpose":"ends","base":"c4aac9e9a9e06a4df819d8834188b77e8c0ee16a","head":"eea46ddef0407f3f04a8ec19583db2a59e8ec9d5","effort":0,"pairs":null,"threshold":null,"is_timed":true,"takes_conflicts":false}',NULL);
CREATE TABLE projects (
	project TEXT NOT NULL, 
	repository TEXT, 
	repository_branch TEXT, 
	default_branch TEXT, 
	watched JSON NOT NULL, 
	allowed JSON, 
	keep_samples_days INTEGER, 
	CONSTRAINT pk_projects PRIMARY KEY (project)
);
INSERT INTO "projects" VALUES('kernels','/srv/code','main',NULL,'[]',NULL,NULL);
CREATE TABLE recipes (
	job_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	recipe JSON NOT NULL, 
	CONSTRAINT pk_recipes PRIMARY KEY (job_id, number), 
	CONSTRAINT fk_recipes_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "recipes" VALUES(21,0,'{"subject":{"name":"noop","entry":"benchyard.workers.kernels.noop:noop"},"definition":"8a0911d1216de09b"}');
INSERT INTO "recipes" VALUES(22,0,'{"subject":{"name":"noop","entry":"benchyard.workers.kernels.noop:noop"},"revision_side":"base","compared":1,"definition":"8a0911d1216de09b"}');
INSERT INTO "recipes" VALUES(22,1,'{"subject":{"name":"noop","entry":"benchyard.workers.kernels.noop:noop"},"revision_side":"head","compared":1,"definition":"8a0911d1216de09b"}');
INSERT INTO "recipes" VALUES(23,0,'{"subject":{"name":"gemm","command":["./gemm"]},"build":{"git":"/srv/code","commit":"c4aac9e9a9e06a4df819d8834188b77e8c0ee16a"},"revision_side":"base","compared":1}');
INSERT INTO "recipes" VALUES(23,1,'{"subject":{"name":"gemm","command":["./gemm"]},"build":{"git":"/srv/code","commit":"eea46ddef0407f3f04a8ec19583db2a59e8ec9d5"},"revision_side":"head","compared":1}');
INSERT INTO "recipes" VALUES(24,0,'{"subject":{"name":"noop","entry":"benchyard.workers.kernels.noop:noop"},"definition":"8a0911d1216de09b"}');
CREATE TABLE results (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	job_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	case_id INTEGER NOT NULL, 
	revision_id INTEGER, 
	recipe INTEGER NOT NULL, 
	side TEXT, 
	pair INTEGER, 
	history TEXT, 
	class_id INTEGER NOT NULL, 
	device_id INTEGER, 
	environment_id INTEGER, 
	status TEXT NOT NULL, 
	error TEXT, 
	checked BOOLEAN NOT NULL, 
	info JSON, 
	log TEXT, 
	measured_at DOUBLE NOT NULL, 
	CONSTRAINT fk_results_case_id FOREIGN KEY(case_id) REFERENCES cases (id), 
	CONSTRAINT fk_results_class_id FOREIGN KEY(class_id) REFERENCES classes (id), 
	CONSTRAINT fk_results_device_id FOREIGN KEY(device_id) REFERENCES devices (id), 
	CONSTRAINT fk_results_environment_id FOREIGN KEY(environment_id) REFERENCES environments (id), 
	CONSTRAINT fk_results_job_id FOREIGN KEY(job_id) REFERENCES jobs (id), 
	CONSTRAINT fk_results_revision_id FOREIGN KEY(revision_id) REFERENCES revisions (id), 
	CONSTRAINT uq_results_job_id_position UNIQUE (job_id, position)
);
INSERT INTO "results" VALUES(1,1,0,1,1,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724478201270101e+09);
INSERT INTO "results" VALUES(2,2,0,1,2,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724489699888226e+09);
INSERT INTO "results" VALUES(3,3,0,1,3,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724499701857566e+09);
INSERT INTO "results" VALUES(4,4,0,1,4,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724504598236085e+09);
INSERT INTO "results" VALUES(5,5,0,1,5,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724508702015875e+09);
INSERT INTO "results" VALUES(6,6,0,1,6,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724512399435039e+09);
INSERT INTO "results" VALUES(7,7,0,1,7,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724517098665236e+09);
INSERT INTO "results" VALUES(8,8,0,1,8,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724523998641964e+09);
INSERT INTO "results" VALUES(9,9,0,1,9,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724530600905417e+09);
INSERT INTO "results" VALUES(10,10,0,1,10,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724534201765063e+09);
INSERT INTO "results" VALUES(11,11,0,1,11,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724537400293345e+09);
INSERT INTO "results" VALUES(12,12,0,1,12,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724540699434275e+09);
INSERT INTO "results" VALUES(13,13,0,1,13,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724545398664473e+09);
INSERT INTO "results" VALUES(14,14,0,1,14,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724550198459626e+09);
INSERT INTO "results" VALUES(15,15,0,1,15,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724555199432374e+09);
INSERT INTO "results" VALUES(16,16,0,1,16,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724563801288602e+09);
INSERT INTO "results" VALUES(17,17,0,1,17,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724573899793621e+09);
INSERT INTO "results" VALUES(18,18,0,1,18,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724579999160769e+09);
INSERT INTO "results" VALUES(19,19,0,1,19,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724586500835423e+09);
INSERT INTO "results" VALUES(20,20,0,2,20,0,NULL,NULL,'',4,NULL,1,'ok',NULL,0,NULL,NULL,1.79890724727501869198e+09);
INSERT INTO "results" VALUES(21,21,0,3,21,0,NULL,NULL,'',3,1,2,'ok',NULL,1,NULL,'warm
',1.79890724817201638221e+09);
INSERT INTO "results" VALUES(22,22,0,3,22,0,'base',0,NULL,3,1,3,'ok',NULL,1,NULL,NULL,1.79890724837100958823e+09);
INSERT INTO "results" VALUES(23,22,1,3,21,1,'head',0,NULL,3,1,3,'ok',NULL,1,NULL,NULL,1.79890724837100958823e+09);
INSERT INTO "results" VALUES(24,24,0,3,NULL,0,NULL,NULL,'',3,1,3,'ok',NULL,1,NULL,NULL,1.79890724928699731821e+09);
CREATE TABLE revisions (
	id INTEGER NOT NULL, 
	digest BLOB NOT NULL, 
	"commit" TEXT, 
	branch TEXT, 
	time DOUBLE, 
	dirty BOOLEAN NOT NULL, 
	CONSTRAINT pk_revisions PRIMARY KEY (id), 
	CONSTRAINT uq_revisions_digest UNIQUE (digest)
);
INSERT INTO "revisions" VALUES(1,X'98ED65DA430045449966518C2B9EA8BF','0000000000000000000000000000000000000000','main',1767225600.0,0);
INSERT INTO "revisions" VALUES(2,X'602FF74F10D738A19A03BB0F00E22F60','0001000100010001000100010001000100010001','main',1767312000.0,0);
INSERT INTO "revisions" VALUES(3,X'1BFB24006EBC84ADDCE2AE597BA1CD03','0002000200020002000200020002000200020002','main',1767398400.0,0);
INSERT INTO "revisions" VALUES(4,X'0CC9794CBCCEA88B86613CD1E74E8DB4','0003000300030003000300030003000300030003','main',1767484800.0,0);
INSERT INTO "revisions" VALUES(5,X'5CB82B426C9DCBEA336DC0E7F938458E','0004000400040004000400040004000400040004','main',1767571200.0,0);
INSERT INTO "revisions" VALUES(6,X'E55C22D198673E80FE129CE8686A4565','0005000500050005000500050005000500050005','main',1767657600.0,0);
INSERT INTO "revisions" VALUES(7,X'7C323856D2AF247CB1BF002118C9131A','0006000600060006000600060006000600060006','main',1767744000.0,0);
INSERT INTO "revisions" VALUES(8,X'08E9057299BA5D25D728A45167322592','0007000700070007000700070007000700070007','main',1767830400.0,0);
INSERT INTO "revisions" VALUES(9,X'882D956FDA68CA6FCBA268517713DAD0','0008000800080008000800080008000800080008','main',1767916800.0,0);
INSERT INTO "revisions" VALUES(10,X'A8CDF0785704239E76ADB93C242B09FA','0009000900090009000900090009000900090009','main',1768003200.0,0);
INSERT INTO "revisions" VALUES(11,X'EB66BD3F5B8C34C0B1C74337DB0E9DC4','0010001000100010001000100010001000100010','main',1768089600.0,0);
INSERT INTO "revisions" VALUES(12,X'ED4629E048AE5A8F7CF48108257FAEE2','0011001100110011001100110011001100110011','main',1768176000.0,0);
INSERT INTO "revisions" VALUES(13,X'749C325F8F736BA99B19B5CD2178159E','0012001200120012001200120012001200120012','main',1768262400.0,0);
INSERT INTO "revisions" VALUES(14,X'9CC41FD11D6145863839DFD92653F34B','0013001300130013001300130013001300130013','main',1768348800.0,0);
INSERT INTO "revisions" VALUES(15,X'D559993B777FBD6040F421F2B0339CAF','0014001400140014001400140014001400140014','main',1768435200.0,0);
INSERT INTO "revisions" VALUES(16,X'38E69D42ECB8F31A14C1DAF4F00AD3E6','0015001500150015001500150015001500150015','main',1768521600.0,0);
INSERT INTO "revisions" VALUES(17,X'FF64DB4063C926FF621E88F896C769BC','0016001600160016001600160016001600160016','main',1768608000.0,0);
INSERT INTO "revisions" VALUES(18,X'89B78FE5E03C3BF7BEE6F232AB6C1EA7','0017001700170017001700170017001700170017','main',1768694400.0,0);
INSERT INTO "revisions" VALUES(19,X'E86A0BF6D159B63DCE935CA1328F63F3','0018001800180018001800180018001800180018','main',1768780800.0,0);
INSERT INTO "revisions" VALUES(20,X'1DE47D8243FA247710AA52D2802F56FD','0019001900190019001900190019001900190019','main',1768867200.0,0);
INSERT INTO "revisions" VALUES(21,X'E41E111A67F9FAC476335388C23228F6','eea46ddef0407f3f04a8ec19583db2a59e8ec9d5','main',1798907247.0,0);
INSERT INTO "revisions" VALUES(22,X'93384C5CE76D0B1D86E7C75DBD3553D3','c4aac9e9a9e06a4df819d8834188b77e8c0ee16a','main',1798907247.0,0);
CREATE TABLE schedules (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project TEXT NOT NULL, 
	uid BLOB NOT NULL, 
	name TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	job JSON NOT NULL, 
	budget_seconds DOUBLE, 
	follow_up_seconds DOUBLE NOT NULL, 
	next_at DOUBLE, 
	CONSTRAINT uq_schedules_project_name UNIQUE (project, name), 
	CONSTRAINT uq_schedules_project_uid UNIQUE (project, uid)
);
INSERT INTO "schedules" VALUES(1,'kernels',X'D69733A2613668B4C42C79C256C7467F','n','@nightly','UTC','{"project":"kernels","source":{"git":"/srv/code"},"benchmarks":[{"name":"noop"}]}',NULL,1800.0,1798941600.0);
CREATE TABLE series (
	id INTEGER NOT NULL, 
	digest BLOB NOT NULL, 
	project TEXT NOT NULL, 
	case_id INTEGER NOT NULL, 
	class_id INTEGER NOT NULL, 
	cache TEXT NOT NULL, 
	metric TEXT NOT NULL, 
	unit TEXT NOT NULL, 
	better TEXT NOT NULL, 
	estimated BOOLEAN NOT NULL, 
	root_id INTEGER, 
	CONSTRAINT pk_series PRIMARY KEY (id), 
	CONSTRAINT fk_series_case_id FOREIGN KEY(case_id) REFERENCES cases (id), 
	CONSTRAINT fk_series_class_id FOREIGN KEY(class_id) REFERENCES classes (id), 
	CONSTRAINT uq_series_digest UNIQUE (digest)
);
INSERT INTO "series" VALUES(1,X'348DA0093FEE111AEBAE5BED5C640699','default',1,4,'warm','time','s','lower',0,NULL);
INSERT INTO "series" VALUES(2,X'56A63422629EB6304D73867CD938A4BF','default',2,4,'warm','time','s','lower',0,NULL);
INSERT INTO "series" VALUES(3,X'364F39E6AD39F2BF2A95EAF7F9BF3118','kernels',3,3,'warm','time','s','lower',0,NULL);
INSERT INTO "series" VALUES(4,X'D40016F1D0E8EFFCC8C0813FB8F79E81','default',3,3,'warm','time','s','lower',0,NULL);
CREATE TABLE snapshot_parts (
	snapshot TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	content BLOB NOT NULL, 
	stored_at DOUBLE NOT NULL, 
	CONSTRAINT pk_snapshot_parts PRIMARY KEY (snapshot, number)
);
INSERT INTO "snapshot_parts" VALUES('5555555555555555555555555555555555555555555555555555555555555555',0,X'000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132333435363738393A3B3C3D3E3F404142434445464748494A4B4C4D4E4F505152535455565758595A5B5C5D5E5F606162636465666768696A6B6C6D6E6F707172737475767778797A7B7C7D7E7F808182838485868788898A8B8C8D8E8F909192939495969798999A9B9C9D9E9FA0A1A2A3A4A5A6A7A8A9AAABACADAEAFB0B1B2B3B4B5B6B7B8B9BABBBCBDBEBFC0C1C2C3C4C5C6C7C8C9CACBCCCDCECFD0D1D2D3D4D5D6D7D8D9DADBDCDDDEDFE0E1E2E3E4E5E6E7E8E9EAEBECEDEEEFF0F1F2F3F4F5F6F7F8F9FAFBFCFDFEFF',1.79890724930799913408e+09);
CREATE TABLE targets (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	project TEXT, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	url TEXT NOT NULL, 
	secret TEXT, 
	events JSON NOT NULL
);
INSERT INTO "targets" VALUES(1,NULL,'chat','webhook','http://127.0.0.1:9/hook','whsec_FSlV+UH339lqnEL0VDL8qYMf+WBzdDXQZ/qVPPlox54=','["digest","alert"]');
CREATE TABLE tokens (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	hash BLOB NOT NULL, 
	scopes JSON NOT NULL, 
	projects JSON, 
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE, 
	revoked_at DOUBLE, 
	CONSTRAINT uq_tokens_hash UNIQUE (hash), 
	CONSTRAINT uq_tokens_name UNIQUE (name)
);
INSERT INTO "tokens" VALUES(1,'ci',X'AACE7415F9AD2C5934FEDB6D4146C31D8085DEFB89A499570B13480502EB0B75','["run"]','["kernels"]',1.79890724473598599434e+09,1.83044324473455595966e+09,NULL);
CREATE TABLE tracks (
	series_id INTEGER NOT NULL, 
	branch TEXT NOT NULL, 
	edits INTEGER NOT NULL, 
	analysed INTEGER NOT NULL, 
	noise JSON, 
	CONSTRAINT pk_tracks PRIMARY KEY (series_id, branch), 
	CONSTRAINT fk_tracks_series_id FOREIGN KEY(series_id) REFERENCES series (id)
);
INSERT INTO "tracks" VALUES(1,'',19,19,'{"points":19,"spread":0.0050165305623056655,"drift":0.0,"spike_rate":0.0,"spike_size":0.0,"spike_spread":0.0,"spike_side":0,"scale":0.0}');
INSERT INTO "tracks" VALUES(2,'',3,0,NULL);
INSERT INTO "tracks" VALUES(3,'',1,0,NULL);
INSERT INTO "tracks" VALUES(4,'',3,0,NULL);
CREATE TABLE trials (
	job_id INTEGER NOT NULL, 
	class_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	case_id INTEGER NOT NULL, 
	revision_id INTEGER, 
	recipe INTEGER NOT NULL, 
	side TEXT, 
	pair INTEGER, 
	history TEXT, 
	lease_id INTEGER, 
	losses INTEGER NOT NULL, 
	usual_device INTEGER, 
	CONSTRAINT pk_trials PRIMARY KEY (job_id, class_id, position), 
	CONSTRAINT fk_trials_case_id FOREIGN KEY(case_id) REFERENCES cases (id), 
	CONSTRAINT fk_trials_class_id FOREIGN KEY(class_id) REFERENCES classes (id), 
	CONSTRAINT fk_trials_job_id FOREIGN KEY(job_id) REFERENCES jobs (id), 
	CONSTRAINT fk_trials_lease_id FOREIGN KEY(lease_id) REFERENCES leases (id), 
	CONSTRAINT fk_trials_revision_id FOREIGN KEY(revision_id) REFERENCES revisions (id)
);
INSERT INTO "trials" VALUES(23,3,0,1,22,0,'base',0,NULL,NULL,0,NULL);
INSERT INTO "trials" VALUES(23,3,1,1,21,1,'head',0,NULL,NULL,0,NULL);
INSERT INTO "trials" VALUES(24,3,1,4,NULL,0,NULL,NULL,'',3,0,NULL);
INSERT INTO "trials" VALUES(24,3,2,5,NULL,0,NULL,NULL,'',3,0,NULL);
CREATE TABLE uploads (
	project TEXT NOT NULL, 
	digest BLOB NOT NULL, 
	job_id INTEGER NOT NULL, 
	CONSTRAINT pk_uploads PRIMARY KEY (project, digest), 
	CONSTRAINT fk_uploads_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO "uploads" VALUES('default',X'5A6B7E127692E85D33C43055F34EAFD2',1);
INSERT INTO "uploads" VALUES('default',X'4B76691BC086D04C35D423B5E5719504',2);
INSERT INTO "uploads" VALUES('default',X'0DF259121753DDC9AE3E3ADAE7A00D62',3);
INSERT INTO "uploads" VALUES('default',X'228A91402EAA252B2C808882E453DEAD',4);
INSERT INTO "uploads" VALUES('default',X'018868E06C3041563E3D60674C8D3B24',5);
INSERT INTO "uploads" VALUES('default',X'3EF4ACB03F5C6E88A6D0338A857BE382',6);
INSERT INTO "uploads" VALUES('default',X'64215A670E9D1F12C9783EA3AB1C99A7',7);
INSERT INTO "uploads" VALUES('default',X'5862C3D70D96233D6B7D18BB9CFEDF7E',8);
INSERT INTO "uploads" VALUES('default',X'E9FE73E0FEECCFC56A9F5F061AA1FF08',9);
INSERT INTO "uploads" VALUES('default',X'2C558F0374B4BFDB46E0EAB5987CEDDE',10);
INSERT INTO "uploads" VALUES('default',X'8A89C12902E2ED5D9C5C93B006EF22C9',11);
INSERT INTO "uploads" VALUES('default',X'1C62B38DAE1E470494E4CF81B573F942',12);
INSERT INTO "uploads" VALUES('default',X'55BE65FF70ADF35445A7F92ECCF06F74',13);
INSERT INTO "uploads" VALUES('default',X'F4F066B606C53B588E5ACBCFA37C9DB0',14);
INSERT INTO "uploads" VALUES('default',X'4C8AF987194049D9A3A8153BBE2DC169',15);
INSERT INTO "uploads" VALUES('default',X'F00722BFE02F9FF75AC1CC17283B1252',16);
INSERT INTO "uploads" VALUES('default',X'0095D54EB7B1D387C9AD1DBA26359D55',17);
INSERT INTO "uploads" VALUES('default',X'6FCB255765A9B9A5087B84E280458C2B',18);
INSERT INTO "uploads" VALUES('default',X'EE2B1070BAF9A5D9C1A715ECDB889969',19);
INSERT INTO "uploads" VALUES('default',X'0E30594455E4BFF276D00F3791C72E56',20);
CREATE INDEX ix_alerts_state ON alerts (state);
CREATE INDEX ix_cases_benchmark ON cases (benchmark);
CREATE INDEX ix_jobs_audit_at ON jobs (audit_at);
CREATE INDEX ix_jobs_project_id ON jobs (project, id);
CREATE INDEX ix_jobs_schedule_id ON jobs (schedule_id);
CREATE INDEX ix_jobs_state ON jobs (state);
CREATE INDEX ix_bisections_alert_id ON bisections (alert_id);
CREATE INDEX ix_bisections_state ON bisections (state);
CREATE INDEX ix_firings_digested ON firings (digested);
CREATE INDEX ix_notes_alert_id ON notes (alert_id);
CREATE INDEX ix_notices_next_at ON notices (next_at);
CREATE INDEX ix_notices_target_id ON notices (target_id);
CREATE INDEX ix_series_case_id ON series (case_id);
CREATE INDEX ix_series_project_metric ON series (project, metric);
CREATE INDEX ix_series_root_id ON series (root_id);
CREATE INDEX ix_uploads_job_id ON uploads (job_id);
CREATE INDEX ix_changes_alert_id ON changes (alert_id);
CREATE INDEX ix_changes_series_id_branch ON changes (series_id, branch);
CREATE INDEX ix_probes_job_id ON probes (job_id);
CREATE INDEX ix_results_faults ON results (case_id) WHERE status IN ('wrong', 'failed', 'timeout');
CREATE INDEX ix_results_job_id_id ON results (job_id, id);
CREATE INDEX ix_tracks_behind ON tracks (series_id) WHERE edits > analysed;
CREATE INDEX ix_measurements_series_id_result_id_value ON measurements (series_id, result_id, value);
CREATE INDEX ix_trials_leased ON trials (lease_id) WHERE lease_id IS NOT NULL;
CREATE INDEX ix_trials_usual ON trials (job_id, usual_device, position) WHERE lease_id IS NULL AND usual_device IS NOT NULL;
CREATE INDEX ix_trials_waiting ON trials (job_id, class_id, position) WHERE lease_id IS NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('targets',1);
INSERT INTO "sqlite_sequence" VALUES('tokens',1);
INSERT INTO "sqlite_sequence" VALUES('jobs',25);
INSERT INTO "sqlite_sequence" VALUES('results',25);
INSERT INTO "sqlite_sequence" VALUES('alerts',1);
INSERT INTO "sqlite_sequence" VALUES('notices',1);
INSERT INTO "sqlite_sequence" VALUES('mutes',1);
INSERT INTO "sqlite_sequence" VALUES('edits',1);
INSERT INTO "sqlite_sequence" VALUES('schedules',1);
INSERT INTO "sqlite_sequence" VALUES('firings',1);
INSERT INTO "sqlite_sequence" VALUES('leases',3);
INSERT INTO "sqlite_sequence" VALUES('bisections',1);
COMMIT;
