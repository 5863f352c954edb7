BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE assignments (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	study_id INTEGER NOT NULL, 
	batch_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	rater TEXT NOT NULL, 
	status TEXT NOT NULL, 
	decided_at DATETIME, 
	submitted_at DATETIME, 
	work_seconds FLOAT, 
	CONSTRAINT fk_assignments_batch_id FOREIGN KEY(batch_id) REFERENCES batches (id) ON DELETE CASCADE, 
	CONSTRAINT fk_assignments_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT uq_assignments_study_id_name UNIQUE (study_id, name)
);
INSERT INTO "assignments" VALUES(1,1,1,'A000','W000','approved',NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(2,1,1,'A001','W000','approved',NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(3,1,1,'A002','W001','approved',NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(4,1,1,'A003','W001','approved',NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(5,1,1,'A004','W002','approved',NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(6,1,1,'A005','W002','approved',NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(7,1,1,'A006','W003','approved',NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(8,1,1,'A007','W003','approved',NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(9,1,1,'A008','W004','approved',NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(10,1,1,'A009','W004','approved',NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(11,1,1,'A010','W005','approved',NULL,NULL,NULL);
INSERT INTO "assignments" VALUES(12,1,1,'A011','W005','approved',NULL,NULL,NULL);
CREATE TABLE batches (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	study_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	CONSTRAINT fk_batches_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT uq_batches_study_id_name UNIQUE (study_id, name)
);
INSERT INTO "batches" VALUES(1,1,'Batch_1');
CREATE TABLE calls (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	study_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	caller TEXT, 
	task TEXT, 
	system_version TEXT, 
	started_at DATETIME, 
	batch_id INTEGER, 
	recording_name TEXT, 
	recording_id INTEGER, 
	video_name TEXT, 
	video_id INTEGER, 
	caller_channel INTEGER, 
	transcript TEXT, 
	extra JSON, 
	listed BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT fk_calls_batch_id FOREIGN KEY(batch_id) REFERENCES batches (id) ON DELETE SET NULL, 
	CONSTRAINT fk_calls_recording_id FOREIGN KEY(recording_id) REFERENCES recordings (id) ON DELETE SET NULL, 
	CONSTRAINT fk_calls_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT fk_calls_video_id FOREIGN KEY(video_id) REFERENCES recordings (id) ON DELETE SET NULL, 
	CONSTRAINT uq_calls_study_id_name UNIQUE (study_id, name)
);
INSERT INTO "calls" VALUES(1,1,'c000','W000','pizza',NULL,NULL,1,'audio/c000.wav',1,NULL,NULL,NULL,NULL,NULL,1);
INSERT INTO "calls" VALUES(2,1,'c001','W000','interview',NULL,NULL,1,'audio/c001.wav',2,NULL,NULL,NULL,NULL,NULL,1);
INSERT INTO "calls" VALUES(3,1,'c002','W001','pizza',NULL,NULL,1,'audio/c002.wav',3,NULL,NULL,NULL,NULL,NULL,1);
INSERT INTO "calls" VALUES(4,1,'c003','W001','interview',NULL,NULL,1,'audio/c003.wav',4,NULL,NULL,NULL,NULL,NULL,1);
INSERT INTO "calls" VALUES(5,1,'c004','W002','pizza',NULL,NULL,1,'audio/c004.wav',5,NULL,NULL,NULL,NULL,NULL,1);
INSERT INTO "calls" VALUES(6,1,'c005','W002','interview',NULL,NULL,1,'audio/c005.wav',6,NULL,NULL,NULL,NULL,NULL,1);
INSERT INTO "calls" VALUES(7,1,'c006','W003','pizza',NULL,NULL,1,'audio/c006.wav',7,NULL,NULL,NULL,NULL,NULL,1);
INSERT INTO "calls" VALUES(8,1,'c007','W003','interview',NULL,NULL,1,'audio/c007.wav',8,NULL,NULL,NULL,NULL,NULL,1);
INSERT INTO "calls" VALUES(9,1,'c008','W004','pizza',NULL,NULL,1,'audio/c008.wav',9,NULL,NULL,NULL,NULL,NULL,1);
INSERT INTO "calls" VALUES(10,1,'c009','W004','interview',NULL,NULL,1,'audio/c009.wav',10,NULL,NULL,NULL,NULL,NULL,1);
INSERT INTO "calls" VALUES(11,1,'c010','W005','pizza',NULL,NULL,1,'audio/c010.wav',11,NULL,NULL,NULL,NULL,NULL,1);
INSERT INTO "calls" VALUES(12,1,'c011','W005','interview',NULL,NULL,1,'audio/c011.wav',12,NULL,NULL,NULL,NULL,NULL,1);
CREATE TABLE cells (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	target_id INTEGER NOT NULL, 
	features TEXT NOT NULL, 
	streams TEXT NOT NULL, 
	learner TEXT NOT NULL, 
	share FLOAT NOT NULL, 
	status TEXT NOT NULL, 
	reason TEXT, 
	fingerprint TEXT, 
	details JSON, 
	scores JSON, 
	CONSTRAINT fk_cells_target_id FOREIGN KEY(target_id) REFERENCES targets (id) ON DELETE CASCADE
);
INSERT INTO "cells" VALUES(1,1,'emobase2010','emobase2010','svc',1.0,'done',NULL,'d5df2d91a806fa50d323966df029d1ba','{"training_spans": 6.666666666666667, "importance": {"loudness": 0.0, "spectral shape": 0.15, "energy by frequency": 0.0, "resonances": 0.09999999999999999, "pitch": 0.0, "voicing": 0.0, "voice quality": 0.0, "length": 0.0}, "chosen": null}','[{"task": null, "n": 10, "callers": 6, "accuracy": 1.0, "accuracy_interval": [1.0, 1.0], "harmonic_mean": 1.0, "harmonic_mean_interval": [1.0, 1.0], "qwk": 1.0, "qwk_interval": [1.0, 1.0], "pearson": 0.9869738690575824, "pearson_interval": [0.9307787694895057, 0.999970254115866], "baseline": 0.4, "p_uncorrected": 0.031249999999999965, "recalls": {"1": 1.0, "2": null, "3": 1.0, "4": null, "5": 1.0}, "confusion": [[4, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 0, 3, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 0, 3]], "rare_classes": []}, {"task": "interview", "n": 4, "callers": 4, "accuracy": 1.0, "accuracy_interval": [1.0, 1.0], "harmonic_mean": 1.0, "harmonic_mean_interval": [1.0, 1.0], "qwk": 1.0, "qwk_interval": [1.0, 1.0], "pearson": 0.9975896774814762, "pearson_interval": [0.9950614383311763, 1.0], "baseline": 0.5, "p_uncorrected": 0.24999999999999992, "recalls": {"1": 1.0, "2": null, "3": 1.0, "4": null, "5": 1.0}, "confusion": [[2, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 0, 1]], "rare_classes": ["1", "3", "5"]}, {"task": "pizza", "n": 6, "callers": 6, "accuracy": 1.0, "accuracy_interval": [1.0, 1.0], "harmonic_mean": 1.0, "harmonic_mean_interval": [1.0, 1.0], "qwk": 1.0, "qwk_interval": [1.0, 1.0], "pearson": 0.9892424096833706, "pearson_interval": [0.9134990212361368, 1.0], "baseline": 0.16666666666666666, "p_uncorrected": 0.03125, "recalls": {"1": 1.0, "2": null, "3": 1.0, "4": null, "5": 1.0}, "confusion": [[2, 0, 0, 0, 0], [0, 0, 0, 0, 0], [0, 0, 2, 0, 0], [0, 0, 0, 0, 0], [0, 0, 0, 0, 2]], "rare_classes": ["1", "3", "5"]}]');
CREATE TABLE checks (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	assignment_id INTEGER NOT NULL, 
	call_id INTEGER NOT NULL, 
	rubric_id INTEGER NOT NULL, 
	expected FLOAT NOT NULL, 
	tolerance FLOAT NOT NULL, 
	CONSTRAINT fk_checks_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_checks_call_id FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE, 
	CONSTRAINT fk_checks_rubric_id FOREIGN KEY(rubric_id) REFERENCES rubrics (id) ON DELETE CASCADE
);
CREATE TABLE estimates (
	model_id INTEGER NOT NULL, 
	call_id INTEGER NOT NULL, 
	predicted INTEGER NOT NULL, 
	expected FLOAT, 
	probabilities JSON NOT NULL, 
	spans JSON, 
	CONSTRAINT pk_estimates PRIMARY KEY (model_id, call_id), 
	CONSTRAINT fk_estimates_call_id FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE, 
	CONSTRAINT fk_estimates_model_id FOREIGN KEY(model_id) REFERENCES models (id) ON DELETE CASCADE
);
INSERT INTO "estimates" VALUES(1,12,5,4.57642631042158765097e+00,'{"1": 0.000418990319437447, "2": 2.0682899434408782e-07, "3": 0.041027978082591045, "4": 7.225973577252139e-07, "5": 0.9585521021716196}',NULL);
CREATE TABLE examples (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	target_id INTEGER NOT NULL, 
	call_id INTEGER NOT NULL, 
	start FLOAT NOT NULL, 
	"end" FLOAT, 
	task TEXT, 
	person INTEGER NOT NULL, 
	label INTEGER NOT NULL, 
	mean FLOAT NOT NULL, 
	fold INTEGER, 
	CONSTRAINT fk_examples_call_id FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE, 
	CONSTRAINT fk_examples_target_id FOREIGN KEY(target_id) REFERENCES targets (id) ON DELETE CASCADE
);
INSERT INTO "examples" VALUES(1,1,1,0.0,NULL,'pizza',0,1,1.0,0);
INSERT INTO "examples" VALUES(2,1,2,0.0,NULL,'interview',0,3,3.0,NULL);
INSERT INTO "examples" VALUES(3,1,3,0.0,NULL,'pizza',1,5,5.0,2);
INSERT INTO "examples" VALUES(4,1,4,0.0,NULL,'interview',1,1,1.0,2);
INSERT INTO "examples" VALUES(5,1,5,0.0,NULL,'pizza',2,3,3.0,1);
INSERT INTO "examples" VALUES(6,1,6,0.0,NULL,'interview',2,5,5.0,1);
INSERT INTO "examples" VALUES(7,1,7,0.0,NULL,'pizza',3,1,1.0,2);
INSERT INTO "examples" VALUES(8,1,8,0.0,NULL,'interview',3,3,3.0,2);
INSERT INTO "examples" VALUES(9,1,9,0.0,NULL,'pizza',4,5,5.0,0);
INSERT INTO "examples" VALUES(10,1,10,0.0,NULL,'interview',4,1,1.0,0);
INSERT INTO "examples" VALUES(11,1,11,0.0,NULL,'pizza',5,3,3.0,0);
CREATE TABLE features (
	"key" TEXT NOT NULL, 
	recording_id INTEGER NOT NULL, 
	feature_set TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	problem TEXT, 
	failed BOOLEAN NOT NULL, 
	retry BOOLEAN NOT NULL, 
	CONSTRAINT pk_features PRIMARY KEY ("key"), 
	CONSTRAINT fk_features_recording_id FOREIGN KEY(recording_id) REFERENCES recordings (id) ON DELETE CASCADE
);
INSERT INTO "features" VALUES('81cec84f69623b90e3700706c5267598',1,'emobase2010',1,NULL,0,0);
INSERT INTO "features" VALUES('9aefb0feeb541ff2a63b0083ad1233a7',3,'emobase2010',1,NULL,0,0);
INSERT INTO "features" VALUES('069add2604103e9c3d45bc30070e3481',4,'emobase2010',1,NULL,0,0);
INSERT INTO "features" VALUES('bb4850299ae9f7815fe0579d5b6f38c2',5,'emobase2010',1,NULL,0,0);
INSERT INTO "features" VALUES('9b8b535c1998a9e9be81803b3a3532bc',6,'emobase2010',1,NULL,0,0);
INSERT INTO "features" VALUES('8f3bf61c4438e9364d06fd66a594b755',7,'emobase2010',1,NULL,0,0);
INSERT INTO "features" VALUES('ca9884bd944b5053878c6339d0152676',8,'emobase2010',1,NULL,0,0);
INSERT INTO "features" VALUES('6b5545c52e69637c283a58b87ab26a20',9,'emobase2010',1,NULL,0,0);
INSERT INTO "features" VALUES('d5d34f64c53639a68f4a2a0bc08642e7',10,'emobase2010',1,NULL,0,0);
INSERT INTO "features" VALUES('9c4bf8222a66d3bd7c4c11eb9bec023a',11,'emobase2010',1,NULL,0,0);
INSERT INTO "features" VALUES('a4681ebb11b0874b0e505c130355db33',12,'emobase2010',1,NULL,0,0);
CREATE TABLE forgotten (
	digest TEXT NOT NULL, 
	length INTEGER, 
	CONSTRAINT pk_forgotten PRIMARY KEY (digest)
);
INSERT INTO "forgotten" VALUES('8341093261620524b3dfb439c79b5e6fc91e877f1808508cd9d77c609d746faa',NULL);
INSERT INTO "forgotten" VALUES('821a1812f41038ed61d49f6bde215b021a87ebe519b471f9df95a8a76f5fd88a',NULL);
INSERT INTO "forgotten" VALUES('f9f209e25438b85995e7e75ea275480a38c5eb0dd811449dcdb20ba1f3ded98b',4);
INSERT INTO "forgotten" VALUES('595e692d6949fa02bf49f1b7348c2b8327eaafb108210754fe04bd79d9848610',NULL);
INSERT INTO "forgotten" VALUES('ea0cdd37ad5e02dd6d3df1e1a0c5c921119c4c6ed2f29614cc9de5423710c5f4',NULL);
CREATE TABLE left_out (
	example_id INTEGER NOT NULL, 
	feature_set TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	CONSTRAINT pk_left_out PRIMARY KEY (example_id, feature_set), 
	CONSTRAINT fk_left_out_example_id FOREIGN KEY(example_id) REFERENCES examples (id) ON DELETE CASCADE
);
INSERT INTO "left_out" VALUES(2,'emobase2010','audio/c001.wav: it is empty (0 bytes). Replace it with a good copy');
CREATE TABLE model_calls (
	model_id INTEGER NOT NULL, 
	call_id INTEGER NOT NULL, 
	CONSTRAINT pk_model_calls PRIMARY KEY (model_id, call_id), 
	CONSTRAINT fk_model_calls_call_id FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE, 
	CONSTRAINT fk_model_calls_model_id FOREIGN KEY(model_id) REFERENCES models (id) ON DELETE CASCADE
);
INSERT INTO "model_calls" VALUES(1,1);
INSERT INTO "model_calls" VALUES(1,3);
INSERT INTO "model_calls" VALUES(1,4);
INSERT INTO "model_calls" VALUES(1,5);
INSERT INTO "model_calls" VALUES(1,6);
INSERT INTO "model_calls" VALUES(1,7);
INSERT INTO "model_calls" VALUES(1,8);
INSERT INTO "model_calls" VALUES(1,9);
INSERT INTO "model_calls" VALUES(1,10);
INSERT INTO "model_calls" VALUES(1,11);
CREATE TABLE models (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	study_id INTEGER NOT NULL, 
	rubric_id INTEGER NOT NULL, 
	role TEXT NOT NULL, 
	level TEXT NOT NULL, 
	features TEXT NOT NULL, 
	learner TEXT NOT NULL, 
	path TEXT NOT NULL, 
	sha256 TEXT NOT NULL, 
	stale TEXT, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT fk_models_rubric_id FOREIGN KEY(rubric_id) REFERENCES rubrics (id) ON DELETE CASCADE, 
	CONSTRAINT fk_models_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
INSERT INTO "models" VALUES(1,1,1,'expert','call','emobase2010','svc','quality.model','55a1eb075f84ef2c2c61e571488c21771f1fbc645ff545e4869ed7b6bf9c3f1d',NULL,'2027-01-01 11:16:12.281957');
CREATE TABLE predictions (
	cell_id INTEGER NOT NULL, 
	example_id INTEGER NOT NULL, 
	predicted INTEGER NOT NULL, 
	expected FLOAT, 
	CONSTRAINT pk_predictions PRIMARY KEY (cell_id, example_id), 
	CONSTRAINT fk_predictions_cell_id FOREIGN KEY(cell_id) REFERENCES cells (id) ON DELETE CASCADE, 
	CONSTRAINT fk_predictions_example_id FOREIGN KEY(example_id) REFERENCES examples (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "predictions" VALUES(1,1,1,1.63171989292595442933e+00);
INSERT INTO "predictions" VALUES(1,3,5,4.29031590976008736504e+00);
INSERT INTO "predictions" VALUES(1,4,1,1.59515464826662878294e+00);
INSERT INTO "predictions" VALUES(1,5,3,3.14056538827596387619e+00);
INSERT INTO "predictions" VALUES(1,6,5,4.62619226950083728411e+00);
INSERT INTO "predictions" VALUES(1,7,1,1.98912723796831514277e+00);
INSERT INTO "predictions" VALUES(1,8,3,3.3048194897960678773e+00);
INSERT INTO "predictions" VALUES(1,9,5,4.28770806929396197659e+00);
INSERT INTO "predictions" VALUES(1,10,1,1.54939396531410467083e+00);
INSERT INTO "predictions" VALUES(1,11,3,2.79105335323227032873e+00);
CREATE TABLE rater_exclusions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	study_id INTEGER NOT NULL, 
	rater TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	excluded_at DATETIME NOT NULL, 
	restored_at DATETIME, 
	CONSTRAINT fk_rater_exclusions_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
INSERT INTO "rater_exclusions" VALUES(1,1,'W002','synthetic example','2027-01-01 11:16:08.570766',NULL);
CREATE TABLE ratings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	call_id INTEGER NOT NULL, 
	rubric_id INTEGER NOT NULL, 
	rater TEXT NOT NULL, 
	role TEXT NOT NULL, 
	assignment_id INTEGER, 
	speaker TEXT, 
	start FLOAT, 
	"end" FLOAT, 
	value TEXT NOT NULL, 
	code INTEGER, 
	excluded TEXT, 
	ingested BOOLEAN DEFAULT 0 NOT NULL, 
	turn INTEGER, 
	repeat INTEGER, 
	CONSTRAINT fk_ratings_assignment_id FOREIGN KEY(assignment_id) REFERENCES assignments (id) ON DELETE CASCADE, 
	CONSTRAINT fk_ratings_call_id FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE, 
	CONSTRAINT fk_ratings_rubric_id FOREIGN KEY(rubric_id) REFERENCES rubrics (id) ON DELETE CASCADE
);
INSERT INTO "ratings" VALUES(1,1,1,'e1','expert',NULL,NULL,NULL,NULL,'1',1,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(2,1,1,'e2','expert',NULL,NULL,NULL,NULL,'1',1,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(3,2,1,'e1','expert',NULL,NULL,NULL,NULL,'3',3,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(4,2,1,'e2','expert',NULL,NULL,NULL,NULL,'3',3,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(5,3,1,'e1','expert',NULL,NULL,NULL,NULL,'5',5,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(6,3,1,'e2','expert',NULL,NULL,NULL,NULL,'5',5,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(7,4,1,'e1','expert',NULL,NULL,NULL,NULL,'1',1,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(8,4,1,'e2','expert',NULL,NULL,NULL,NULL,'1',1,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(9,5,1,'e1','expert',NULL,NULL,NULL,NULL,'3',3,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(10,5,1,'e2','expert',NULL,NULL,NULL,NULL,'3',3,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(11,6,1,'e1','expert',NULL,NULL,NULL,NULL,'5',5,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(12,6,1,'e2','expert',NULL,NULL,NULL,NULL,'5',5,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(13,7,1,'e1','expert',NULL,NULL,NULL,NULL,'1',1,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(14,7,1,'e2','expert',NULL,NULL,NULL,NULL,'1',1,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(15,8,1,'e1','expert',NULL,NULL,NULL,NULL,'3',3,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(16,8,1,'e2','expert',NULL,NULL,NULL,NULL,'3',3,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(17,9,1,'e1','expert',NULL,NULL,NULL,NULL,'5',5,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(18,9,1,'e2','expert',NULL,NULL,NULL,NULL,'5',5,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(19,10,1,'e1','expert',NULL,NULL,NULL,NULL,'1',1,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(20,10,1,'e2','expert',NULL,NULL,NULL,NULL,'1',1,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(21,11,1,'e1','expert',NULL,NULL,NULL,NULL,'3',3,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(22,11,1,'e2','expert',NULL,NULL,NULL,NULL,'3',3,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(27,1,1,'W000','caller',1,NULL,NULL,NULL,'1',1,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(28,2,1,'W000','caller',2,NULL,NULL,NULL,'3',3,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(29,3,1,'W001','caller',3,NULL,NULL,NULL,'5',5,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(30,4,1,'W001','caller',4,NULL,NULL,NULL,'1',1,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(31,5,1,'W002','caller',5,NULL,NULL,NULL,'3',3,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(32,6,1,'W002','caller',6,NULL,NULL,NULL,'5',5,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(33,7,1,'W003','caller',7,NULL,NULL,NULL,'1',1,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(34,8,1,'W003','caller',8,NULL,NULL,NULL,'3',3,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(35,9,1,'W004','caller',9,NULL,NULL,NULL,'5',5,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(36,10,1,'W004','caller',10,NULL,NULL,NULL,'1',1,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(37,11,1,'W005','caller',11,NULL,NULL,NULL,'3',3,NULL,1,NULL,0);
INSERT INTO "ratings" VALUES(38,12,1,'W005','caller',12,NULL,NULL,NULL,'5',5,NULL,1,NULL,0);
CREATE TABLE recordings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	sha256 TEXT NOT NULL, 
	duration FLOAT, 
	channels INTEGER NOT NULL, 
	sample_rate INTEGER, 
	has_video BOOLEAN NOT NULL, 
	problem TEXT, 
	CONSTRAINT uq_recordings_sha256 UNIQUE (sha256)
);
INSERT INTO "recordings" VALUES(1,'a589c2744d6026ea9b1688ebeeabbbf767fcb04c592f76d39f2066a19bbbbab5',1.0,1,16000,0,NULL);
INSERT INTO "recordings" VALUES(2,'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855',NULL,0,NULL,0,'it is empty (0 bytes). Replace it with a good copy');
INSERT INTO "recordings" VALUES(3,'4cf90ec40ecf9517ae0cebeebe0d4e5b5cf00cc1004e0ef88066c60305a75e37',1.0,1,16000,0,NULL);
INSERT INTO "recordings" VALUES(4,'06186e6d31de150c8dd09e99875f298a65c42db4de78bafb97079769a2ed5b71',1.0,1,16000,0,NULL);
INSERT INTO "recordings" VALUES(5,'afb70ab15ebf4d542034a744283b88ab7ff871bf09a4ac497c86e44b9487a6aa',1.0,1,16000,0,NULL);
INSERT INTO "recordings" VALUES(6,'904f7cea80fdb3e69f7d7beaae9364349ffe33b97214f383e5be11cf3f30d840',1.0,1,16000,0,NULL);
INSERT INTO "recordings" VALUES(7,'2c44d5b673cf2ef6defaf0f8b3604ccfa79c262f3b331915280b02e4062ad765',1.0,1,16000,0,NULL);
INSERT INTO "recordings" VALUES(8,'25efeead43c07a1b98a34de2a92a98ff28728b3ce3653965355bfb3b127ebe41',1.0,1,16000,0,NULL);
INSERT INTO "recordings" VALUES(9,'cce734101610b1eb62999975c4f2c013136a174add2f49595ccb62a0e1f0e6f0',1.0,1,16000,0,NULL);
INSERT INTO "recordings" VALUES(10,'c1743aa938ff5e0a10fc59388f2a08a83564fed696ecd738b09f73bb7d3cff13',1.0,1,16000,0,NULL);
INSERT INTO "recordings" VALUES(11,'b0efa2f7dd20bb4b36da1ec87046fd938b20f578608cfe3b903c0ed400600937',1.0,1,16000,0,NULL);
INSERT INTO "recordings" VALUES(12,'3f561d756ae516d49a8198dae9742bccf56fc23f591b60555f7ef20bd34c05fc',1.0,1,16000,0,NULL);
CREATE TABLE rubrics (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	study_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	low INTEGER, 
	high INTEGER, 
	labels JSON, 
	question TEXT, 
	CONSTRAINT fk_rubrics_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE, 
	CONSTRAINT uq_rubrics_study_id_name UNIQUE (study_id, name)
);
INSERT INTO "rubrics" VALUES(1,1,'quality',1,5,NULL,NULL);
CREATE TABLE runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	study_id INTEGER NOT NULL, 
	spec JSON NOT NULL, 
	study_revision INTEGER NOT NULL, 
	status TEXT NOT NULL, 
	error TEXT, 
	stale TEXT, 
	skipped JSON, 
	progress JSON, 
	cancel_requested BOOLEAN NOT NULL, 
	lease_holder TEXT, 
	lease_renewed_at DATETIME, 
	created_at DATETIME NOT NULL, 
	finished_at DATETIME, 
	CONSTRAINT fk_runs_study_id FOREIGN KEY(study_id) REFERENCES studies (id) ON DELETE CASCADE
);
INSERT INTO "runs" VALUES(1,1,'{"preset": null, "rubric": ["quality"], "role": ["expert"], "level": ["call"], "features": ["emobase2010"], "learner": ["svc"], "folds": 3, "group_by": "caller", "objective": "accuracy", "tune": false, "scale": null, "drop_label": [], "learning_curve": false, "seed": 0}',3,'finished',NULL,NULL,'[]',NULL,0,NULL,'2027-01-01 11:16:10.770299','2027-01-01 11:16:09.915502','2027-01-01 11:16:10.777422');
CREATE TABLE secret_keys (
	name TEXT NOT NULL, 
	secret BLOB NOT NULL, 
	CONSTRAINT pk_secret_keys PRIMARY KEY (name)
);
INSERT INTO "secret_keys" VALUES('identities',X'0000000000000000000000000000000000000000000000000000000000000000');
CREATE TABLE seen_files (
	stamp TEXT NOT NULL, 
	recording_id INTEGER NOT NULL, 
	CONSTRAINT pk_seen_files PRIMARY KEY (stamp), 
	CONSTRAINT fk_seen_files_recording_id FOREIGN KEY(recording_id) REFERENCES recordings (id) ON DELETE CASCADE
);
INSERT INTO "seen_files" VALUES('eedf570665624eb62d42da497ba5cdf67b072742310f8d33d6f2c70bffa20aef',1);
INSERT INTO "seen_files" VALUES('fb2e064d6f841ba8a9fc6b6022a176e07df987860460f4120652b09e0afefe2c',2);
INSERT INTO "seen_files" VALUES('703a75637d5768733155b4be384e4d562d27ad9693e9e85c883e2315d9b65467',3);
INSERT INTO "seen_files" VALUES('87e364db71e5649c807f89b0f7452b2ba583bd874419ecb190a6c058d5e920b5',4);
INSERT INTO "seen_files" VALUES('253ecede4aa484f4519f2d05777f9e70158e30d3cb03bc8e4c264a25b908098c',5);
INSERT INTO "seen_files" VALUES('2a1f4b0da1e6499ca41f8eb339a116b664ec74102373d8a53074049af70023cb',6);
INSERT INTO "seen_files" VALUES('e5da7cc00dcc5ba7e3e2562cc7e736358ba4524a9bbaa2e981a6fa1512e4f568',7);
INSERT INTO "seen_files" VALUES('52340e258ee23a3f245460c63501bfa234b51dcfaa5f531ff717202732fa99a9',8);
INSERT INTO "seen_files" VALUES('772dee13860542b247d0a43517a1627ef047ea75a3b28a08c87d1591cafd1d64',9);
INSERT INTO "seen_files" VALUES('eaaddc6d5b3ba421adf7c22c73596fce21c67d3d6a73bfc4672bf17bfd10aa50',10);
INSERT INTO "seen_files" VALUES('220b948b16755cfb2f4a7638a800496ae4c0e93ebd3119683f929a5b2514c8e2',11);
INSERT INTO "seen_files" VALUES('0f3acf4a2d3f7e95c23b6d1ed976eb71c21f3ddc813c31f409c50e4a5269e1eb',12);
CREATE TABLE studies (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	attributes JSON NOT NULL, 
	synthetic BOOLEAN NOT NULL, 
	revision INTEGER NOT NULL, 
	CONSTRAINT uq_studies_name UNIQUE (name)
);
INSERT INTO "studies" VALUES(1,'pilot','[]',1,4);
CREATE TABLE targets (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	run_id INTEGER NOT NULL, 
	rubric_id INTEGER NOT NULL, 
	role TEXT NOT NULL, 
	level TEXT NOT NULL, 
	classes JSON NOT NULL, 
	ordered BOOLEAN NOT NULL, 
	group_by TEXT NOT NULL, 
	folds INTEGER NOT NULL, 
	labelling JSON NOT NULL, 
	CONSTRAINT fk_targets_rubric_id FOREIGN KEY(rubric_id) REFERENCES rubrics (id) ON DELETE CASCADE, 
	CONSTRAINT fk_targets_run_id FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "targets" VALUES(1,1,1,'expert','call','[[1, "1"], [2, "2"], [3, "3"], [4, "4"], [5, "5"]]',1,'caller',3,'{"ties": 0, "calls_without_spans": 0, "agreement": {"fleiss_kappa": 1.0, "krippendorff_alpha": 1.0, "icc": 1.0, "human_accuracy": 1.0, "human_qwk": 1.0, "human_pearson": 1.0}, "agreement_by_task": {"interview": {"fleiss_kappa": 1.0, "krippendorff_alpha": 1.0, "icc": 1.0, "human_accuracy": 1.0, "human_qwk": 1.0, "human_pearson": 1.0}, "pizza": {"fleiss_kappa": 1.0, "krippendorff_alpha": 1.0, "icc": 1.0, "human_accuracy": 1.0, "human_qwk": 1.0, "human_pearson": 1.0}}, "calls_without_caller": 0, "shared_recordings": 0}');
CREATE TABLE turns (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	call_id INTEGER NOT NULL, 
	speaker TEXT NOT NULL, 
	start FLOAT NOT NULL, 
	"end" FLOAT NOT NULL, 
	origin TEXT NOT NULL, 
	transcript TEXT, 
	dialog_state TEXT, 
	needs_understanding BOOLEAN, 
	extra JSON, 
	CONSTRAINT fk_turns_call_id FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE
);
INSERT INTO "turns" VALUES(1,1,'system',0.0,0.3,'given',NULL,NULL,NULL,NULL);
INSERT INTO "turns" VALUES(2,1,'caller',0.4,0.9,'given','hello',NULL,NULL,NULL);
CREATE INDEX ix_features_failed ON features (failed);
CREATE INDEX ix_features_recording_id ON features (recording_id);
CREATE INDEX ix_runs_study_id ON runs (study_id);
CREATE INDEX ix_seen_files_recording_id ON seen_files (recording_id);
CREATE INDEX ix_assignments_batch_id ON assignments (batch_id);
CREATE INDEX ix_calls_batch_id ON calls (batch_id);
CREATE INDEX ix_calls_recording_id ON calls (recording_id);
CREATE INDEX ix_calls_video_id ON calls (video_id);
CREATE INDEX ix_models_study_id ON models (study_id);
CREATE INDEX ix_targets_run_id ON targets (run_id);
CREATE INDEX ix_cells_fingerprint ON cells (fingerprint);
CREATE INDEX ix_cells_target_id ON cells (target_id);
CREATE INDEX ix_checks_assignment_id ON checks (assignment_id);
CREATE INDEX ix_checks_call_id ON checks (call_id);
CREATE INDEX ix_estimates_call_id ON estimates (call_id);
CREATE INDEX ix_examples_call_id ON examples (call_id);
CREATE INDEX ix_examples_target_id ON examples (target_id);
CREATE INDEX ix_model_calls_call_id ON model_calls (call_id);
CREATE INDEX ix_ratings_assignment_id ON ratings (assignment_id);
CREATE INDEX ix_ratings_by_panel ON ratings (rubric_id, role, excluded, start, id, call_id, code, rater);
CREATE INDEX ix_ratings_call_id ON ratings (call_id);
CREATE INDEX ix_turns_call_id ON turns (call_id);
CREATE INDEX ix_predictions_example_id ON predictions (example_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('studies',1);
INSERT INTO "sqlite_sequence" VALUES('rubrics',1);
INSERT INTO "sqlite_sequence" VALUES('batches',1);
INSERT INTO "sqlite_sequence" VALUES('assignments',14);
INSERT INTO "sqlite_sequence" VALUES('recordings',14);
INSERT INTO "sqlite_sequence" VALUES('calls',14);
INSERT INTO "sqlite_sequence" VALUES('turns',2);
INSERT INTO "sqlite_sequence" VALUES('ratings',40);
INSERT INTO "sqlite_sequence" VALUES('rater_exclusions',1);
INSERT INTO "sqlite_sequence" VALUES('runs',1);
INSERT INTO "sqlite_sequence" VALUES('targets',1);
INSERT INTO "sqlite_sequence" VALUES('examples',11);
INSERT INTO "sqlite_sequence" VALUES('cells',1);
INSERT INTO "sqlite_sequence" VALUES('models',1);
COMMIT;
