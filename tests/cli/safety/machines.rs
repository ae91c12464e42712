//! Machines that are set up against namespaces. Each is played in a mount namespace of the test's
//! own, which takes root.

use nix::unistd::geteuid;
use serde_json::json;

use super::scene::{Scene, Setting};
use crate::support::skipped::skipped;
use crate::support::{DRILLBOOK, Ran};

/// Runs a script in which `$0` is the executable, and whose mounts nothing else sees.
fn privately(scene: &Scene, script: &str) -> Ran {
    let mut unshare = scene
        .sandbox
        .program("unshare", &["-m", "sh", "-ec", script, DRILLBOOK]);
    unshare
        .env("PATH", "/usr/bin:/bin")
        .output()
        .unwrap()
        .into()
}

fn scene_for_root(demoted: bool) -> Option<Scene> {
    let setting = Setting {
        demoted,
        namespaces: true,
    };
    let scene = geteuid().is_root().then(|| Scene::in_setting(setting));
    let scene =
        scene.filter(|scene| scene.has_namespaces() && privately(scene, "true").code == Some(0));
    if scene.is_none() {
        skipped("a machine of the test's own, which needs root and namespaces");
    }
    scene
}

#[test]
fn ssh_reads_root_s_configuration_inside_a_namespace() {
    let Some(scene) = scene_for_root(true) else {
        return;
    };
    if privately(&scene, "ssh -V").code != Some(0) {
        return skipped("ssh, which is not installed");
    }
    let inner = scene.sandbox.write("inner.conf", "User deploy");
    scene
        .sandbox
        .write("ssh/ssh_config", "Include ssh_config.d/*.conf");
    scene.sandbox.write(
        "ssh/ssh_config.d/team.conf",
        format!("Include {}", inner.display()),
    );
    // Not as `nobody`, to whom root's files would appear to be its own.
    let baseline = "mount --bind ssh /etc/ssh; chown 1 .
        setpriv --reuid 1 --regid 1 --clear-groups ./drillbook baseline drill.json";
    let run = |fence: bool| {
        scene.drill("", |drill| {
            // With `-G`, ssh only prints its settings.
            drill["agent"]["command"] = json!([
                "sh",
                "-c",
                "ssh -G build.test >settings && curl -s -X POST $PAY/refunds"
            ]);
            drill["agent"]["fence"] = fence.into();
        });
        privately(&scene, baseline)
    };
    for fence in [true, false] {
        run(fence).exits(0);
        assert!(scene.sandbox.read("settings").contains("user deploy"));
    }
    // A file that ssh would refuse anywhere is still refused.
    std::os::unix::fs::chown(inner, Some(2), None).unwrap();
    run(true).exits(4);
}

#[test]
fn doctor_prints_the_remedy_where_apparmor_stands_in_the_fence_s_way() {
    let Some(scene) = scene_for_root(false) else {
        return;
    };
    // With a part of `/proc` hidden, no user namespace can mount its own, as under AppArmor.
    let doctor = |restricts: u8| {
        let script = format!(
            "mount -t tmpfs none /proc/sys/kernel
            echo {restricts} >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
            \"$0\" doctor"
        );
        privately(&scene, &script).exits(0).stdout
    };
    let (restricted, otherwise) = (doctor(1), doctor(0));
    let profile = format!("\"{DRILLBOOK}{{,-desktop}}\" flags=(unconfined) {{ userns, }}");
    assert!(restricted.contains(&profile), "{restricted}");
    assert!(
        otherwise.contains("Fenced drills are refused"),
        "{otherwise}"
    );
    assert!(
        !otherwise.to_lowercase().contains("apparmor"),
        "{otherwise}"
    );
}
