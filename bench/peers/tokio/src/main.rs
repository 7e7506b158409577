//! The headline workloads on Tokio's current-thread runtime: peer WORKLOAD OPS.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::{mpsc, Mutex, Semaphore};
use tokio::task::{yield_now, JoinSet};
use tokio::time::timeout;

const MINUTE: Duration = Duration::from_secs(60);
static DONE: AtomicUsize = AtomicUsize::new(0);
static PARKED: AtomicUsize = AtomicUsize::new(0);

/// Counts one operation when it is dropped, as a deferred call would.
struct Count;

impl Drop for Count {
    fn drop(&mut self) {
        DONE.fetch_add(1, Relaxed);
    }
}

async fn join(mut set: JoinSet<()>) {
    while set.join_next().await.is_some() {}
}

async fn ping_pong(ops: usize, limited: bool) {
    let ((ping, mut pinged), (pong, mut ponged)) = (mpsc::channel(1), mpsc::channel(1));
    tokio::spawn(async move {
        while let Some(v) = pinged.recv().await {
            pong.send(v + 1).await.unwrap();
        }
    });
    let mut v = 0usize;
    for _ in 0..ops {
        let trip = async {
            ping.send(v).await.unwrap();
            ponged.recv().await.unwrap()
        };
        v = if limited { timeout(MINUTE, trip).await.unwrap() } else { trip.await };
    }
    DONE.store(v, Relaxed);
}

async fn spawn(ops: usize) {
    for _ in 0..ops / 100 {
        let mut set = JoinSet::new();
        for _ in 0..100 {
            set.spawn(async { drop(Count) });
        }
        join(set).await;
    }
}

async fn workers(ops: usize) {
    let (submit, jobs) = mpsc::channel(64);
    let shared = Arc::new((Mutex::new(jobs), Semaphore::new(8)));
    let mut set = JoinSet::new();
    for _ in 0..64 {
        let shared = shared.clone();
        set.spawn(async move {
            loop {
                let Some(()) = shared.0.lock().await.recv().await else { return };
                let job = async {
                    let _permit = shared.1.acquire().await;
                    yield_now().await;
                    drop(Count);
                };
                timeout(MINUTE, job).await.unwrap();
            }
        });
    }
    for _ in 0..ops {
        submit.send(()).await.unwrap();
    }
    drop(submit);
    join(set).await;
}

/// Starts tasks that wait on an event, which is set by closing it.
async fn park(size: usize, event: &Arc<Semaphore>) -> JoinSet<()> {
    let mut set = JoinSet::new();
    PARKED.store(0, Relaxed);
    for _ in 0..size {
        let event = event.clone();
        set.spawn(async move {
            let _count = Count;
            PARKED.fetch_add(1, Relaxed);
            let _ = event.acquire().await;
        });
    }
    while PARKED.load(Relaxed) < size {
        yield_now().await;
    }
    set
}

async fn fan_out(ops: usize, size: usize) {
    for _ in 0..ops / size {
        let event = Arc::new(Semaphore::new(0));
        let set = park(size, &event).await;
        event.close();
        join(set).await;
    }
}

async fn cancel_one(ops: usize) {
    let never = Arc::new(Semaphore::new(0));
    for _ in 0..ops {
        park(1, &never).await.shutdown().await;
    }
}

async fn cancel_many(ops: usize, size: usize) -> Duration {
    let (never, mut elapsed) = (Arc::new(Semaphore::new(0)), Duration::ZERO);
    for _ in 0..ops / size {
        let mut set = park(size, &never).await;
        let start = Instant::now();
        set.shutdown().await;
        elapsed += start.elapsed();
    }
    elapsed
}

async fn measure(name: String, ops: usize) -> Duration {
    let start = Instant::now();
    match name.as_str() {
        "ping-pong" => ping_pong(ops, false).await,
        "timeout" => ping_pong(ops, true).await,
        "spawn" => spawn(ops).await,
        "workers" => workers(ops).await,
        "fan-out-1k" => fan_out(ops, 1000).await,
        "fan-out-100k" => fan_out(ops, 100_000).await,
        "cancel-one" => cancel_one(ops).await,
        "cancel-1k" => return cancel_many(ops, 1000).await,
        "cancel-100k" => return cancel_many(ops, 100_000).await,
        _ => panic!("there is no workload {name}"),
    }
    start.elapsed()
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    // As a task, since block_on's own future is polled on a slower path.
    let task = runtime.spawn(measure(args[1].clone(), args[2].parse().unwrap()));
    let elapsed = runtime.block_on(task).unwrap();
    println!("{} {}", DONE.load(Relaxed), elapsed.as_nanos());
}
