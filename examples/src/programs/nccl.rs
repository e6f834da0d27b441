//! The sharded programs on NCCL, with two processes as two ranks on one GPU. That shows that they are right, not how fast.

#![allow(unsafe_code)]

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, ptr, thread};

use anyhow::{Result, anyhow, ensure};
use cudarc::driver::CudaContext;
use cudarc::nccl::result::{NcclError, comm_init_rank};
use cudarc::nccl::{Comm, Id, sys};
use warpfold::{Communicator, Device};

use super::sharded::{PROGRAMS, Rank};

const RANKS: usize = 2;
const PATIENCE: Duration = Duration::from_secs(60);
/// NCCL refuses two ranks on one GPU unless it takes them for two hosts, which then talk over loopback.
const ONE_GPU: [(&str, &str); 6] = [
    ("NCCL_NET", "Socket"),
    ("NCCL_SOCKET_IFNAME", "lo"),
    ("NCCL_P2P_DISABLE", "1"),
    ("NCCL_SHM_DISABLE", "1"),
    ("NCCL_IB_DISABLE", "1"),
    ("NCCL_RAS_ENABLE", "0"),
];
/// These tell a process that it is a rank, and where the ranks meet.
const RANK_VARIABLE: &str = "WARPFOLD_EXAMPLE_RANK";
const FOLDER_VARIABLE: &str = "WARPFOLD_EXAMPLE_FOLDER";

pub fn run(device: &Device) -> Result<()> {
    ensure!(!device.is_simulator(), "it needs a GPU");
    if let (Ok(rank), Some(folder)) = (env::var(RANK_VARIABLE), env::var_os(FOLDER_VARIABLE)) {
        return run_rank(device, rank.parse()?, folder.as_ref());
    }
    let (program, folder) = (env::current_exe()?, tempfile::tempdir()?);
    let start = |rank: usize| {
        let mut command = Command::new(&program);
        command.args(["--gpu", "nccl"]).envs(ONE_GPU).env("NCCL_HOSTID", format!("rank{rank}"));
        command.env(RANK_VARIABLE, rank.to_string()).env(FOLDER_VARIABLE, folder.path()).spawn()
    };
    let ranks: Vec<_> = (0..RANKS).map(start).collect::<Result<_, _>>()?;
    let statuses: Vec<_> = ranks.into_iter().map(|mut rank| rank.wait()).collect::<Result<_, _>>()?;
    ensure!(statuses.iter().all(|status| status.success()), "the ranks ended with {statuses:?}");
    Ok(())
}

fn run_rank(device: &Device, rank: usize, folder: &Path) -> Result<()> {
    let context = CudaContext::new(0)?;
    let id = shared_id(rank, &folder.join("eager"))?;
    let comm = Comm::from_rank(context.default_stream(), rank, RANKS, id).map_err(failure)?;
    // SAFETY: `comm` stays here until the end, and only this thread uses it.
    let communicator = unsafe { Communicator::from_cudarc(device, &comm) }?;
    run_programs(&Rank { communicator, captures_on: None }, "eagerly")?;

    let id = sys::ncclUniqueId { internal: *shared_id(rank, &folder.join("captured"))?.internal() };
    let mut handle = ptr::null_mut();
    context.bind_to_thread()?;
    // SAFETY: NCCL fills in the handle, which lives until the process ends and is used only by this thread.
    let communicator = unsafe {
        comm_init_rank(&raw mut handle, RANKS as i32, id, rank as i32).map_err(failure)?;
        Communicator::from_raw_nccl(device, handle.cast())?
    };
    run_programs(&Rank { communicator, captures_on: Some(device.stream()?) }, "in a graph")
}

fn run_programs(rank: &Rank, how: &str) -> Result<()> {
    for (name, program) in PROGRAMS {
        program(rank)?;
        println!("{name}: right on rank {} of NCCL, {how}", rank.communicator.rank());
    }
    Ok(())
}

/// Rank 0 makes a communicator's id, and leaves it in a file for the others.
fn shared_id(rank: usize, file: &Path) -> Result<Id> {
    if rank == 0 {
        let partial = file.with_extension("partial");
        fs::write(&partial, Id::new().map_err(failure)?.internal().map(|byte| byte as u8))?;
        fs::rename(partial, file)?;
    }
    let start = Instant::now();
    while !file.exists() {
        ensure!(start.elapsed() < PATIENCE, "rank 0 gave no id");
        thread::sleep(Duration::from_millis(10));
    }
    let bytes: [u8; 128] = fs::read(file)?[..].try_into()?;
    Ok(Id::uninit(bytes.map(|byte| byte as _)))
}

fn failure(error: NcclError) -> anyhow::Error {
    anyhow!("NCCL failed: {:?}", error.0)
}
