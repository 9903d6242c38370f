//! Conditions, pipes, stored files and other people's draws.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::Desk;

impl Desk {
    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path().join(name), content).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_isotrope"));
        command.args(line.split(' ')).current_dir(self.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

#[test]
fn conditions_change_the_problem_for_every_command() {
    let desk = Desk::new();
    desk.write("bounds.csv", "name,lower,upper\nx0,0,4\nx1,0,1\n");
    let triangle = "cube:2 --bounds bounds.csv --bound x1=:2 --constraint x0+2x1<=4";
    let volume = desk.json(&format!("volume {triangle} --seed 1")).1;
    assert!((volume["log_volume"].as_f64().unwrap() - 4f64.ln()).abs() < 4.5 * volume["std_error"].as_f64().unwrap());
    desk.write("measured.csv", "name;value;sd\nx0;4;0,5\nx1;2;0,5\n");
    let mode = desk.json(&format!("optimize {triangle} --measured measured.csv")).1;
    assert!(
        (mode["point"][0].as_f64().unwrap() - 3.2).abs() < 1e-3
            && (mode["point"][1].as_f64().unwrap() - 0.4).abs() < 1e-3
    );
    desk.write("tilt.json", r#"{"kind": "exponential", "rate": {"x0": -1}}"#);
    assert!(
        (desk.json(&format!("optimize {triangle} --density tilt.json")).1["point"][0].as_f64().unwrap() - 4.0).abs()
            < 1e-6
    );
    assert_eq!(desk.json(&format!("inspect {triangle} --bound x0=4")).1["dimension"], 0);
}

#[test]
fn commands_work_in_pipes_and_on_prepared_files() {
    let desk = Desk::new();
    let (exit, direct, summary) = desk.run("sample cell.json --seed 1 --variables GROWTH,EX_* -o -");
    assert!(exit == 0 && summary.contains("converged") && direct.lines().count() == 1001);
    assert!(direct.starts_with("chain,draw,GROWTH,EX_sugar,EX_oxygen,EX_lactate,EX_ethanol\n"));
    for first in ["prepare cell.json -o -", "convert cell.json", "convert cell.json --to mps"] {
        let mut source = desk.command(first).spawn().unwrap();
        let mut second = desk.command("sample - --seed 1 --variables GROWTH,EX_* -o -");
        let piped = second.stdin(source.stdout.take().unwrap()).output().unwrap();
        assert!(source.wait().unwrap().success() && piped.stdout == direct.as_bytes(), "{first}");
    }
    desk.run("prepare cell.json -o cell.isotrope");
    for command in ["inspect", "optimize", "volume", "integrate", "convert -o cell.ine", "sample --bound GROWTH=0.1:"] {
        assert_eq!(desk.run(&format!("{command} cell.isotrope")).0, 0, "{command}");
    }
}

#[test]
fn draws_of_any_sampler_are_judged() {
    let desk = Desk::new();
    let run = desk.json("sample cell.json --seed 1 --ess 1000 -o flux.parquet").1;
    desk.run("sample cell.json --seed 1 --ess 1000 -o flux.npy");
    for input in ["flux.parquet", "flux.npy --chains 8"] {
        let (exit, judged) = desk.json(&format!("diagnose {input} --report flux.html"));
        let share = judged["min_ess"].as_f64().unwrap() / run["min_ess"].as_f64().unwrap();
        assert!(exit == 0 && judged["chains"] == 8 && (share - 1.0).abs() < 0.02, "{judged}");
    }
    let apart: String = (0..4000).map(|t| format!("{},{}\n", t % 2, (t * 7919 % 1000) + 500 * (t % 2))).collect();
    desk.write("apart.csv", format!("chain,<b>\n{apart}"));
    assert_eq!(desk.json("diagnose apart.csv --report apart.html").1["status"], "not_converged");
    let page = String::from_utf8(desk.read("apart.html")).unwrap();
    assert!(page.contains("Not converged") && page.contains("&lt;b&gt;") && !page.contains("<b>"));
}

#[test]
fn a_run_that_is_killed_fifty_times_gives_the_same_draws() {
    let (desk, mut kills) = (Desk::new(), 0u64);
    for seed in 0.. {
        let job = format!("sample birkhoff:6 --walk hit-and-run --draws 4000 --seed {seed} -q");
        desk.run(&format!("{job} -o whole.npy"));
        let resumable = format!("{job} -o resumed.npy --checkpoint {seed}.run --checkpoint-every 0");
        let saved = || fs::metadata(desk.path().join(format!("{seed}.run"))).and_then(|file| file.modified()).ok();
        loop {
            let (before, mut child) = (saved(), desk.command(&resumable).spawn().unwrap());
            while saved() == before && child.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_micros(200));
            }
            // Each try has saved once, and dies at some moment of a later round or save.
            std::thread::sleep(Duration::from_micros(kills * 7919 % 15_000));
            if kills < 50 {
                child.kill().unwrap();
            }
            let ended = child.wait_with_output().unwrap();
            assert!(ended.stderr.is_empty(), "{}", String::from_utf8_lossy(&ended.stderr));
            if ended.status.success() {
                break;
            }
            kills += 1;
        }
        assert!(desk.read("whole.npy") == desk.read("resumed.npy"));
        if kills >= 50 {
            break;
        }
    }
}

/// A limit on the size of files fails a write as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_harms_no_file() {
    let desk = Desk::new();
    desk.run("sample cube:9 --checkpoint run -o draws.csv");
    let before = [desk.read("run"), desk.read("draws.csv")];
    for option in ["--checkpoint run", "-o draws.csv"] {
        let script = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" sample cube:9 --draws 3000 {option}");
        let mut shell = Command::new("sh");
        let ended =
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_isotrope")]).current_dir(desk.path()).output().unwrap();
        assert!(ended.status.code() == Some(2) && String::from_utf8_lossy(&ended.stderr).contains("cannot write it"));
    }
    assert!(before == [desk.read("run"), desk.read("draws.csv")]);
    assert!(
        fs::read_dir(desk.path()).unwrap().all(|entry| !entry.unwrap().file_name().to_string_lossy().starts_with('.'))
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_job_that_cannot_fit_in_memory_is_refused() {
    for job in ["sample simplex:12000 --walk billiard", "sample cube:100 --ess 2000000"] {
        let script = format!("ulimit -v 2000000; exec \"$0\" {job} --threads 1");
        let ended = Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_isotrope")]).output().unwrap();
        assert!(ended.status.code() == Some(2) && String::from_utf8_lossy(&ended.stderr).contains("memory"), "{job}");
    }
}

#[test]
fn wrong_files_are_refused_and_left_alone() {
    let desk = Desk::new();
    desk.run("sample cell.json --seed 1 --checkpoint run");
    desk.run("prepare cell.json -o cell.isotrope");
    let whole = desk.read("run");
    let changed =
        |at: usize| whole.iter().enumerate().map(|(k, byte)| byte ^ (2 * u8::from(k == at))).collect::<Vec<_>>();
    let files =
        [("short", whole[..20].to_vec()), ("damaged", changed(500)), ("newer", changed(9)), ("run", whole.clone())];
    files.iter().for_each(|(name, bytes)| desk.write(name, bytes));
    desk.write("half", &whole[..whole.len() / 2]);
    assert!(desk.run("sample cell.json --checkpoint half").2.contains("the checkpoint is cut short"));
    let lines = [
        "sample cell.json --checkpoint short",
        "sample cell.json --checkpoint damaged",
        "sample cell.json --checkpoint newer",
        "sample cell.json --checkpoint cell.json",
        "sample cell.json --checkpoint cell.isotrope",
        "sample cell.json --checkpoint run --bound UPKEEP=5:",
        "sample cell.json --checkpoint run --seed 2",
        "sample cell.json --checkpoint run --chains 4",
        "volume cell.json --checkpoint run",
        "inspect run",
        "convert cell.json -o ./cell.json",
        "convert tail.json -o tail.mps",
        "convert square.ext",
        "sample cell.json --report cell.txt",
        "sample cell.json --bound UPKEP=0:1",
        "sample cell.json --variables GROWHT -o flux.csv",
        "diagnose outside.csv --chains 3",
    ];
    desk.pin("files", &lines);
    assert!(files.iter().all(|(name, bytes)| desk.read(name) == *bytes));
}

#[test]
fn every_command_has_an_example_and_completes() {
    let desk = Desk::new();
    let (help, completions) = (desk.run("--help").1, desk.run("completions bash").1);
    let commands =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = commands.filter(|&command| command != "help").collect();
    assert_eq!(commands.len(), 9);
    for command in commands {
        let own = desk.run(&format!("{command} --help")).1;
        assert!(
            own.split_once("Example:").unwrap().1.contains(&format!("isotrope {command} "))
                && completions.contains(command)
        );
    }
}
