//! Opens the SQLite file and brings its schema up to date.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::sqlite::{
    SqliteAutoVacuum, SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous,
};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, SqliteConnection, SqlitePool};

use crate::{Error, Result};

pub const FILE: &str = "record.db";
const LOCK: &str = "record.lock";
/// `PRAGMA user_version` counts those applied.
pub const MIGRATIONS: &[&str] = &[include_str!("../migrations/0001_record.sql")];
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Lets one process at a time create or migrate the folder's files.
pub async fn lock(home: &Path) -> Result<File> {
    fs::create_dir_all(home).map_err(Error::at(home))?;
    let path = home.join(LOCK);
    let file = File::create(&path).map_err(Error::at(&path))?;
    let locked = tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await;
    locked
        .expect("taking a lock does not panic")
        .map_err(Error::at(&path))
}

/// Whether a record is kept in it.
pub fn is_data_folder(folder: &Path) -> bool {
    [FILE, LOCK].iter().all(|name| folder.join(name).is_file())
}

/// Folds the write-ahead log into the database and empties it, unless someone is using either.
/// SQLite would otherwise keep it at its largest for as long as any process has the record open.
pub async fn give_back_log(home: &Path) -> sqlx::Result<()> {
    let impatient = options(&home.join(FILE)).busy_timeout(Duration::ZERO);
    let mut database = SqliteConnection::connect_with(&impatient).await?;
    let checkpoint = sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)");
    checkpoint.execute(&mut database).await?;
    database.close().await
}

pub fn options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(path)
        .busy_timeout(PATIENCE)
        .disable_statement_logging()
}

/// The pool that writes, and the pool that reads.
pub async fn open(home: &Path, migrations: &[&'static str]) -> Result<(SqlitePool, SqlitePool)> {
    let path = home.join(FILE);
    let found = if path.exists() {
        crate::waiting::for_lock(home, version(&path, migrations)).await?
    } else {
        0
    };
    let mut to_write = options(&path)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        // Pruned bodies must leave the file, not linger in its free pages.
        .pragma("secure_delete", "on");
    if found == 0 {
        File::options()
            .append(true)
            .create(true)
            .open(&path)
            .map_err(Error::at(&path))?;
        keep_private(&path)?;
        to_write = to_write.auto_vacuum(SqliteAutoVacuum::Incremental);
    }
    let pool = |size| {
        let pool = SqlitePoolOptions::new()
            .max_connections(size)
            .test_before_acquire(false);
        pool.acquire_timeout(PATIENCE * 2)
            .idle_timeout(None)
            .max_lifetime(None)
    };
    let writing = pool(1).connect_with(to_write).await?;
    if found < migrations.len() {
        if found > 0 {
            copy(
                &writing,
                &spare_path(home, &format!("before-version-{}", found + 1))?,
            )
            .await?;
        }
        migrate(&writing, &migrations[found..], migrations.len()).await?;
    }
    Ok((
        writing,
        pool(4).connect_lazy_with(options(&path).pragma("query_only", "on")),
    ))
}

/// Looks without writing, so that a file from a newer version stays as it is.
pub async fn version(path: &Path, migrations: &[&str]) -> Result<usize> {
    let look = |read_only| async move {
        let mut database =
            SqliteConnection::connect_with(&options(path).read_only(read_only)).await?;
        let version = sqlx::query_scalar("PRAGMA user_version")
            .fetch_one(&mut database)
            .await;
        database.close().await?;
        version
    };
    // A process killed while it created the file leaves a journal that only a writer can undo.
    let half_made = path.with_extension("db-journal").exists();
    let version: i64 = look(!half_made).await?;
    match usize::try_from(version) {
        Ok(version) if version <= migrations.len() => Ok(version),
        _ => Err(Error::Newer(path.display().to_string())),
    }
}

async fn migrate(pool: &SqlitePool, pending: &[&'static str], version: usize) -> Result<()> {
    let mut transaction = pool.begin_with("BEGIN IMMEDIATE").await?;
    let script = format!("{}\nPRAGMA user_version = {version};", pending.join("\n"));
    sqlx::query(AssertSqlSafe(script))
        .execute(&mut *transaction)
        .await?;
    Ok(transaction.commit().await?)
}

/// Writes a consistent copy, which appears at `to` whole or not at all.
pub async fn copy(pool: &SqlitePool, to: &Path) -> Result<()> {
    let file = tempfile::NamedTempFile::new_in(folder_of(to)).map_err(Error::at(to))?;
    let name = file.path().to_string_lossy().into_owned();
    // A connection of its own, so that a long copy holds up no writer.
    let source = options(pool.connect_options().get_filename());
    let mut source = SqliteConnection::connect_with(&source).await?;
    sqlx::query("VACUUM INTO ?")
        .bind(name)
        .execute(&mut source)
        .await?;
    source.close().await?;
    file.as_file().sync_all().map_err(Error::at(to))?;
    file.persist(to)
        .map_err(|failure| Error::at(to)(failure.error))?;
    Ok(())
}

/// An unused name in the folder of automatic backups.
pub fn spare_path(home: &Path, reason: &str) -> Result<PathBuf> {
    let folder = home.join("backups");
    fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
    let mut names = (1..).map(|number| folder.join(format!("{reason}-{number}.db")));
    Ok(names
        .find(|path| !path.exists())
        .expect("the numbers never run out"))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

#[cfg_attr(not(unix), allow(unused_variables))]
pub fn keep_private(path: &Path) -> Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        if fs::metadata(path)
            .map_err(Error::at(path))?
            .permissions()
            .mode()
            & 0o077
            != 0
        {
            fs::set_permissions(path, fs::Permissions::from_mode(0o600))
                .map_err(Error::at(path))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEXT: [&str; 2] = [MIGRATIONS[0], "CREATE TABLE later (x INTEGER);"];

    async fn open_and_close(home: &Path, migrations: &[&'static str]) -> Result<()> {
        open(home, migrations).await?.0.close().await;
        Ok(())
    }

    #[tokio::test]
    async fn a_migration_takes_a_backup_first() {
        let home = tempfile::tempdir().unwrap();
        open_and_close(home.path(), &NEXT[..1]).await.unwrap();
        open_and_close(home.path(), &NEXT).await.unwrap();
        let backup = home.path().join("backups/before-version-2-1.db");
        assert_eq!(version(&backup, &NEXT).await.unwrap(), 1);
        assert_eq!(version(&home.path().join(FILE), &NEXT).await.unwrap(), 2);
    }

    #[tokio::test]
    async fn a_database_from_a_newer_version_is_refused_untouched() {
        let home = tempfile::tempdir().unwrap();
        open_and_close(home.path(), &NEXT).await.unwrap();
        let before = fs::read(home.path().join(FILE)).unwrap();
        let refusal = open_and_close(home.path(), &NEXT[..1]).await.unwrap_err();
        assert_eq!(refusal.code(), "newer_version");
        assert!(before == fs::read(home.path().join(FILE)).unwrap());
    }
}
